"""Checks on reviewers, judges and datasets."""
