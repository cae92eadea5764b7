"""Bulk writes: statements are compiled once from the SQLModel tables, and run on plain rows."""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import cache

from sqlalchemy.dialects import sqlite
from sqlmodel import SQLModel


def upsert(db: sqlite3.Connection, model: type[SQLModel], rows: Sequence[Mapping[str, object]]) -> None:
    """Inserts the rows; where one is there already, only the columns given are overwritten."""
    if rows:
        db.executemany(_statement(str(model.__tablename__), tuple(rows[0])), rows)


@cache
def _statement(table_name: str, columns: tuple[str, ...]) -> str:
    table = SQLModel.metadata.tables[table_name]
    insert = sqlite.insert(table)
    changes = {name: insert.excluded[name] for name in columns if not table.c[name].primary_key}
    statement = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
    return str(statement.compile(dialect=sqlite.dialect(paramstyle="named"), column_keys=list(columns)))
