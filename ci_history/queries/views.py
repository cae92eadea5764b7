"""The public views and their columns."""

import sqlite3


def view_columns(db: sqlite3.Connection) -> dict[str, list[str]]:
    query = """
        SELECT views.name, columns.name FROM sqlite_master AS views, pragma_table_info(views.name) AS columns
        WHERE views.type = 'view' ORDER BY views.name, columns.cid
    """
    views: dict[str, list[str]] = {}
    for view, column in db.execute(query):
        views.setdefault(view, []).append(column)
    return views
