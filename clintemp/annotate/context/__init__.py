"""What several steps read of the words around a mention."""
