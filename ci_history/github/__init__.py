"""Talks to GitHub: tokens, retries, the quota, ETags, and every endpoint. It writes nothing."""
