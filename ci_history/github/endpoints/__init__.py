"""Every REST endpoint that cihist uses, as a function that returns values. `repo` is always OWNER/NAME."""
