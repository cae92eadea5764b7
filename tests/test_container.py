"""The script that Docker starts."""

import runpy
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

ENTRYPOINT = str(Path(__file__).parent.parent / "docker" / "entrypoint.py")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the container runs Linux")


@pytest.mark.parametrize(("exit_code", "pauses"), [(0, []), (1, [900])])
def test_a_service_that_fails_pauses_before_docker_restarts_it(monkeypatch, exit_code, pauses):
    waited = []
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    monkeypatch.setattr(threading.Event, "wait", lambda self, seconds: waited.append(seconds))
    main = runpy.run_path(ENTRYPOINT)["main"]
    assert main([sys.executable, "-c", f"raise SystemExit({exit_code})", "--every"]) == exit_code
    assert waited == pauses


def test_sigterm_ends_the_pause():
    command = [sys.executable, ENTRYPOINT, sys.executable, "-c", "raise SystemExit(1)", "--every"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as container:
        assert "starting again" in container.stderr.readline()
        container.terminate()
        assert container.wait() == 1
