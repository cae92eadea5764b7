"""A report, ready for any format."""

from dataclasses import dataclass

from ci_history.findings.advice import Advice
from ci_history.queries.report import Figures


@dataclass(frozen=True)
class Report:
    figures: Figures
    advice: Advice
    now: int
    show_all: bool = False
    sync_options: str = ""  # what a suggested command needs in order to reach the same database
    simulated: bool = False

    @property
    def subject(self) -> str:
        repos = self.figures.selection.repos
        return ", ".join(repos) if len(repos) <= 3 else f"{len(repos)} repositories"

    @property
    def has_several_repos(self) -> bool:
        return len(self.figures.selection.repos) > 1
