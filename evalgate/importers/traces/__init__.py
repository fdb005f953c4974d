"""Trace dumps and incident files of any tool, as traces."""
