"""The GitHub Action. Its modules need only the standard library to load, so that a failed install can be reported."""
