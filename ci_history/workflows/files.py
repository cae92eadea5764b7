"""One copy of a repository's workflow files, parsed as they are asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from ci_history.workflows.model import Unreadable, WorkflowFile


class ParsedFiles(Mapping[str, WorkflowFile]):
    """A file that cannot be read is not there. Going through them all parses them all."""

    def __init__(self, changed_at: Mapping[str, int | None], read: Callable[[str], bytes]) -> None:
        """`changed_at` has every path, and since when its content is known to have been the default branch's.

        `read` raises Unreadable, with the reason.
        """
        self.changed_at = changed_at
        self.read = read
        self.problems: dict[str, str] = {}  # These are of the files that have been asked for.
        self._parsed: dict[str, WorkflowFile] = {}

    def __getitem__(self, path: str) -> WorkflowFile:
        if path in self.changed_at and path not in self._parsed and path not in self.problems:
            from ci_history.workflows.parse import parse_workflow  # A report that parses no file need not load YAML.

            try:
                self._parsed[path] = parse_workflow(self.read(path))
            except Unreadable as reason:
                self.problems[path] = str(reason)
        return self._parsed[path]

    def __iter__(self) -> Iterator[str]:
        return (path for path in self.changed_at if path in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def mentions(self, path: str, text: bytes) -> bool:
        try:
            return path in self.changed_at and text in self.read(path)
        except Unreadable:
            return False

    def differing(self, other: "ParsedFiles") -> list[str]:
        """Names the files that only one copy has, or that differ by more than the line ends which git may change."""
        return sorted(path for path in {*self.changed_at, *other.changed_at} if self._lines(path) != other._lines(path))

    def _lines(self, path: str) -> list[bytes] | str | None:
        try:
            return self.read(path).splitlines() if path in self.changed_at else None
        except Unreadable as reason:
            return str(reason)

    def was_in_force(self, path: str, moment: int) -> bool:
        changed_at = self.changed_at.get(path)
        return changed_at is not None and changed_at <= moment

    def with_contents(self, contents: Mapping[str, bytes]) -> "ParsedFiles":
        changed_at = {**self.changed_at, **dict.fromkeys(contents)}
        changed = ParsedFiles(changed_at, lambda path: contents[path] if path in contents else self.read(path))
        changed._parsed = {path: file for path, file in self._parsed.items() if path not in contents}
        return changed


def called_path(uses: str | None, repo: str) -> str | None:
    """Gives None for another repository's file. A call to this one's at some ref is taken for today's file."""
    uses = (uses or "").strip()
    if uses.startswith(("./", "$/")):
        return uses[2:]
    return uses[len(repo) + 1 :].partition("@")[0] if uses.lower().startswith(f"{repo.lower()}/") else None


def reached(paths: Iterable[str], repo: str, calls_of: Callable[[str], Iterable[str]]) -> list[str]:
    """Gives these paths, and those that they call at any depth. `calls_of` gives the `uses` of a file's jobs."""
    found = list(dict.fromkeys(paths))
    seen = set(found)
    for path in found:
        for called in filter(None, (called_path(uses, repo) for uses in calls_of(path))):
            if called not in seen:
                seen.add(called)
                found.append(called)
    return found


def with_callees(files: Mapping[str, WorkflowFile], paths: Iterable[str], repo: str) -> dict[str, WorkflowFile]:
    found = reached(paths, repo, lambda path: files[path].calls if path in files else ())
    return {path: files[path] for path in found if path in files}
