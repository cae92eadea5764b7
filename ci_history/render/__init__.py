"""Figures become an outline of words and tables, which each format then writes in its own way."""
