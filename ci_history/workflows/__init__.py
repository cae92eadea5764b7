"""Workflow files: their jobs and limits, which job a name stands for, and patches. Pure functions."""
