"""Builds a report."""
