"""The results of the default branch, kept on a branch of their own, and what the gate makes of them."""
