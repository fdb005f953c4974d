"""Settling doubt by rerunning cases on both commits. docs/reruns.md explains the method."""
