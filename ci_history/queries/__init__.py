"""The figures of a report, read from the same views that users query."""
