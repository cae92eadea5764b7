"""Concurrency groups: who cancelled whom and why, and what another key would have done to the same runs."""
