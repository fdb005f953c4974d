"""The one file reader and the atomic writer."""
