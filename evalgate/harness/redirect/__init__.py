"""Not imported by evalgate: this folder goes on the `PYTHONPATH` of the base commit's command."""
