"""Asking git: about a repository, and for the files of a commit or of the index."""
