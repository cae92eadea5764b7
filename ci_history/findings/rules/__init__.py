"""One rule a file, named for its kind. Each has `find(case)` and `HARM`, the weight of one sighting."""
