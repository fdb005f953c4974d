"""The records that every other part shares."""
