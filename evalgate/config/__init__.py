"""`evalgate.toml`, or `[tool.evalgate]` in `pyproject.toml`."""
