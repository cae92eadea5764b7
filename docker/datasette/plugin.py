"""What Datasette's metadata cannot say: where to open, the filter that saved queries share, and what is a link."""

from pathlib import Path
from typing import Any

import pluggy
import yaml

# This is datasette.hookimpl, made here so that the tests need no Datasette.
hookimpl = pluggy.HookimplMarker("datasette")

HERE = Path(__file__).parent
FIRST_PAGE = "/history/causes"
HELP = """
<p><strong>repo</strong> is OWNER/NAME, or blank for all. <strong>since</strong> is a date in UTC like 2026-03-04,
or an age like 24h, 7d or 2w, or blank for the last 30 days. <a href="/history">All queries and views</a></p>
"""


@hookimpl
def register_routes() -> list[tuple[str, Any]]:
    from datasette import Response

    return [("^/$", lambda: Response.redirect(FIRST_PAGE))]


@hookimpl
def canned_queries() -> dict[str, dict[str, Any]]:
    shared_filter = (HERE / "filter.sql").read_text("utf-8")
    queries = yaml.safe_load((HERE / "queries.yml").read_text("utf-8"))
    return {
        name: {
            "title": query["title"],
            "description": query["description"],
            "description_html": f"<p>{query['description']}</p>{HELP}",
            "sql": shared_filter + query["sql"],
            "params": ["repo", "since"],
            "hide_sql": True,
        }
        for name, query in queries.items()
    }


@hookimpl
def render_cell(value: object, column: str) -> str | None:
    """Datasette links any cell that looks like an address, even a stranger's title. It escapes what this returns."""
    if column.endswith("url") or column == "replaced_by":
        return None
    if isinstance(value, str) and value.strip().startswith(("http://", "https://")):
        return value
    return None
