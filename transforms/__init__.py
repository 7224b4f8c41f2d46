"""Beam transforms over the clintemp library. These two are for a pipeline of your own."""

from transforms.notes import AnnotateNotes, WriteTimelines

__all__ = ["AnnotateNotes", "WriteTimelines"]
