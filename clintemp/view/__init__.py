"""A timeline or a note, for people to read: the words for it, and the page."""
