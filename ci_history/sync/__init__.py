"""What to fetch next, and the loop that does it."""
