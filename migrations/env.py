"""cihist runs this on the connection that it is opening; `alembic -x db=FILE` does so to draft a migration."""

from alembic import context
from sqlalchemy import Connection, create_engine
from sqlmodel import SQLModel

from ci_history.store import tables  # noqa: F401 (fills the metadata)


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=SQLModel.metadata, render_as_batch=True)
    context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    with create_engine(f"sqlite:///{context.get_x_argument(as_dictionary=True)['db']}").begin() as drafting:
        migrate(drafting)
