"""Plain values in, diagnoses and findings out. Nothing here has a connection, a client or a clock."""
