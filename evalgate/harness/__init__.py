"""Running the user's eval command, on this change and on the base commit."""
