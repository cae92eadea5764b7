"""Runs the container's command. When the service fails, this waits before it lets Docker start it again.

Docker would restart it within seconds, and GitHub locks out a client that keeps sending a refused token.
"""

import os
import signal
import subprocess
import sys
import threading

PAUSE_MINUTES = 15


def main(command: list[str]) -> int:
    if "--every" not in command:
        os.execvp(command[0], command)
    stopping = threading.Event()
    service = subprocess.Popen(command)

    def stop(*_: object) -> None:
        stopping.set()
        service.terminate()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    exit_code = service.wait()
    if exit_code != 0 and not stopping.is_set():
        print(
            f"cihist: starting again in {PAUSE_MINUTES} minutes. To start sooner, mend the problem above and run"
            " `docker compose up -d --force-recreate`",
            file=sys.stderr,
        )
        stopping.wait(PAUSE_MINUTES * 60)
    return exit_code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
