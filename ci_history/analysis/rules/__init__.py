"""One rule a file, named for its kind. Each has its facts, their wording, and the `find` that registry.py lists."""
