"""The file that `sync --metrics` keeps fresh."""

import io
from pathlib import Path

from ci_history.app.report.build import ReportRequest, read_report
from ci_history.app.shared.reading import snapshot
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.app.shared.settings_file import load_settings_file
from ci_history.cli.output import parse_output, save
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.queries.by import By
from ci_history.render.report.prometheus import write_prometheus


class MetricsFile:
    def __init__(self, typed: str, config: Path | None, settings: Settings, clock: Clock) -> None:
        """Raises UsageError for a bad path or settings file, before any request is spent."""
        path = parse_output(typed, settings, "--metrics")
        if path is None:
            raise UsageError(f"--metrics '{typed}' is not a file. To print them: cihist report --format prometheus")
        load_settings_file(config)
        self._path, self._config, self._settings, self._clock = path, config, settings, clock

    def refresh(self) -> None:
        """Reads the settings file each time, since a mute may have been added or have run out."""
        mutes = load_settings_file(self._config).mutes_at(self._clock.now())
        request = ReportRequest(Scope(), By.WORKFLOW, mutes)
        with snapshot(self._settings) as db:
            report = read_report(db, self._settings, request, self._clock)
        text = io.StringIO()
        write_prometheus(report, text)
        save(self._path, io.BytesIO(text.getvalue().encode()))
