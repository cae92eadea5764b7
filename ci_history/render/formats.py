"""The formats that each command offers."""

from enum import StrEnum


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    HTML = "html"
    SLACK = "slack"
    PROMETHEUS = "prometheus"

    @property
    def shows_details(self) -> bool:
        return self is ReportFormat.HTML

    @property
    def tells_first_sightings(self) -> bool:
        return self in (ReportFormat.SLACK, ReportFormat.JSON)


class RowsFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


class DocumentFormat(StrEnum):
    """For `explain` and `review`."""

    TABLE = "table"
    JSON = "json"
    MARKDOWN = "markdown"


class CheckFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    SLACK = "slack"


class FixFormat(StrEnum):
    DIFF = "diff"
    MARKDOWN = "markdown"
    JSON = "json"


class StatusFormat(StrEnum):
    """For `status` and `doctor`."""

    TABLE = "table"
    JSON = "json"
