"""Measures what workflow files add to a report: `python benchmarks/workflow_files.py`. Takes about three minutes."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from run import CIHIST, compare, measure, show, side_by_side

COPIES = 25  # The demo has 4 files and about 550 runs.
RUN, JOB, WORKFLOW = (f"{column} + :n * 1000000000000" for column in ("run_id", "job_id", "workflow_id"))
ID = "id + :n * 1000000000000"
PATH = "replace(path, '.yml', '-' || :n || '.yml')"
# Each table has the columns in which a copy differs.
CHANGES = {
    "workflows": {"id": ID, "name": "name || ' ' || :n", "path": PATH},
    "workflow_files": {"path": PATH},
    "job_names": {"id": ID, "workflow_id": WORKFLOW, "path": PATH},
    "runs": {"id": ID, "workflow_id": WORKFLOW, "head_sha": "head_sha || :n"},
    "attempts": {"run_id": RUN, "workflow_id": WORKFLOW, "replaced_by": RUN.replace("run_id", "replaced_by")},
    "jobs": {"id": ID, "run_id": RUN, "name_id": RUN.replace("run_id", "name_id")},
    "steps": {"job_id": JOB},
    "annotations": {"job_id": JOB},
}


def multiply(path):
    """Copies every workflow with its file and runs. Each copy has the same findings, so half the files are parsed."""
    with closing(sqlite3.connect(path)) as db, db:
        for table, changes in CHANGES.items():
            db.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
            columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
            values = ", ".join(changes.get(column, f'"{column}"') for column in columns)
            db.executemany(
                f"INSERT INTO {table} SELECT {values} FROM first_{table}", [{"n": n} for n in range(1, COPIES)]
            )
        return db.execute("SELECT count(*) FROM runs").fetchone()[0]


def copy_without_files(db, copy):
    """Makes the database that a token without Contents: read would have left."""
    with closing(sqlite3.connect(db)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
        target.executescript("""
            DELETE FROM workflow_files;
            DELETE FROM blobs;
            UPDATE job_names SET path = NULL, job_key = NULL;
            UPDATE repositories SET files_commit = NULL, files_problem = 'forbidden';
        """)
        return source.execute("SELECT count(*) FROM workflow_files").fetchone()[0]


def measure_report(db):
    bare = db.with_name("without-files.db")
    files = copy_without_files(db, bare)
    with_files, without, limits = side_by_side(
        (CIHIST, "report", "--db", db), (CIHIST, "report", "--db", bare), (CIHIST, "limits", "--db", db)
    )
    compare(f"A report with {files} workflow files, against none", with_files, without)
    cpu = with_files.cpu_seconds, without.cpu_seconds
    show("The same, in CPU time", f"{cpu[0] / cpu[1]:.2f} ×", f"{cpu[0]:.2f} s, {cpu[1]:.2f} s")
    compare("`cihist limits`, against that report", limits, with_files)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(scratch) / "demo.db"
        measure(CIHIST, "demo", "--db", db)
        show("Runs", f"{multiply(db):,}", "")
        measure_report(db)


if __name__ == "__main__":
    main()
