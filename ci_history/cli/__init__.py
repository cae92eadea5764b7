"""Arguments in, exit code out. Heavy imports are inside the commands, so that --help stays quick."""
