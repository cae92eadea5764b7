"""From counts to what should change. The rules are under rules/, one a file."""
