"""Statistics, free of any file format."""
