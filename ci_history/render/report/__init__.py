"""Writes a report in each format but the page's."""
