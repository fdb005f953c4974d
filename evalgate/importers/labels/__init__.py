"""Files of labels, for `score` and `qa`."""
