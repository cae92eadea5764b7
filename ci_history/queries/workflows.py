"""The stored workflows, and what a report calls each."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass


@dataclass(frozen=True)
class Workflow:
    id: int
    name: str
    path: str
    name_is_shared: bool

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def has_file(self) -> bool:
        """GitHub runs some workflows itself, such as those of Dependabot and Pages."""
        return not self.path.startswith("dynamic/")

    @property
    def label(self) -> str:
        """The name is followed by the file's where two workflows share it."""
        return f"{self.name} ({self.file_name})" if self.name_is_shared else self.name

    @property
    def spellings(self) -> tuple[str, ...]:
        """The names that a user may call it by."""
        return self.name, self.file_name, self.path, self.label


def workflows_by_repo(db: sqlite3.Connection) -> dict[str, dict[int, Workflow]]:
    """Maps a repository's name to its workflows by id."""
    query = """
        SELECT repositories.name, workflows.id, workflows.name, path,
            count(*) OVER (PARTITION BY repo_id, workflows.name)
        FROM workflows JOIN repositories ON repositories.id = repo_id
    """
    workflows: dict[str, dict[int, Workflow]] = defaultdict(dict)
    for repo, workflow_id, name, path, namesakes in db.execute(query):
        workflows[repo][workflow_id] = Workflow(workflow_id, name, path, name_is_shared=namesakes > 1)
    return dict(workflows)
