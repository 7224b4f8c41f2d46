"""Beam transforms over the clintemp library."""
