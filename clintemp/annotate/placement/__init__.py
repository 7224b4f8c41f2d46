"""DocTimeRel and time-bins."""
