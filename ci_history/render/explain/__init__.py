"""Writes why runs stopped."""
