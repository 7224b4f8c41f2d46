"""The term list, and a site's own vocabulary."""
