"""The release gate for LLM evals."""

__version__ = "0.1.0"
