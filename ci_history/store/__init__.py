"""The SQLite file: its tables and views, opening and migrating it, and every write to it."""
