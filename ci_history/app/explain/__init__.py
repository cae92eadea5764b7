"""Says why runs stopped."""
