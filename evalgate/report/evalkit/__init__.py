"""The adapter for EvalKit's report format: reading it, and saying any result in it."""
