"""Measures what workflow files add to a report: `python benchmarks/workflow_files.py`. Takes about five minutes."""

import argparse
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from run import CIHIST, USUAL_DAYS, compare, measure, served, show, side_by_side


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="an empty folder in which to leave the databases")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with served(options.folder or Path(scratch), USUAL_DAYS, "many_files") as site:
            measure(*site.sync())
        measure_report(site.db)


if __name__ == "__main__":
    main()
