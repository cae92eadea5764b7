"""Runs a sync, once or as a service."""
