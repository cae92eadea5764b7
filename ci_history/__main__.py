"""The process around the command line."""

import gc
import io
import sys

INTERRUPTED = 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # By default the garbage collector keeps rescanning the imports and the rows of a report.
    gc.set_threshold(100_000)
    try:
        from ci_history.cli.main import run

        code = run()
    except KeyboardInterrupt:
        code = INTERRUPTED
    gc.freeze()  # Without this, it would scan them all once more on the way out.
    sys.exit(code)


if __name__ == "__main__":
    main()
