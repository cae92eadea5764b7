"""GitHub's REST API: tokens, retries, quota and ETags, and its JSON as values."""
