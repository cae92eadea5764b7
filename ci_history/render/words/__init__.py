"""The words that several commands share."""
