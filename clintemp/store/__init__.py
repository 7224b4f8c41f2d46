"""A run on disk: its layout, manifest, incremental updates and migrations."""
