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
    def tells_news(self) -> bool:
        return self is ReportFormat.SLACK


class RowsFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


class ExplainFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


class StatusFormat(StrEnum):
    """For `status` and `check`."""

    TABLE = "table"
    JSON = "json"
