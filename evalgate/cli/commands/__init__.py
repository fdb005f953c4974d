"""A module for each command, named after it, whose `run` is the command. `cli/main.py` lists them."""
