"""The tables of a run, and other forms of them."""
