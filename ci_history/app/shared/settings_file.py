"""The settings file that a team commits. It may be a stranger's, so it holds only mutes and prices."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

from ci_history.analysis.kinds import Kind, parse_id
from ci_history.analysis.mutes import Mute
from ci_history.analysis.nearest import nearest
from ci_history.analysis.registry import RULES, Topic
from ci_history.app.shared.references import quotable, split_repo
from ci_history.errors import UsageError

IN_A_CLONE = Path(".github", "cihist.toml")
MAX_BYTES = 64_000
MAX_LINE_LENGTH = 2_000  # The time that tomllib takes grows with the square of a dotted key's length.
MAX_PRICE_USD = 100
_TOP_KEYS = ("ignore", "prices")
_MUTE_KEYS = ("id", "kind", "repo", "workflow", "job", "reason", "until")
_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class SettingsFile:
    mutes: tuple[Mute, ...] = ()
    prices: Mapping[str, float] = field(default_factory=dict)  # USD a minute, by runs-on label in lower case.

    def mutes_at(self, now: float) -> tuple[Mute, ...]:
        """Leaves out those that have run out."""
        return tuple(mute for mute in self.mutes if mute.until is None or now < mute.until)


class _Mistake(Exception):
    """The message says what is wrong, but not in which file."""


def load_settings_file(named: Path | None) -> SettingsFile:
    """Reads the named file, or else the clone's if it has one. Raises UsageError, with the file and the mistake."""
    path = named or _file_of_clone()
    if path is None:
        return SettingsFile()
    try:
        document = _read(path)
        _refuse_unknown_keys(document, _TOP_KEYS)
        return SettingsFile(_mutes(document.get("ignore", []), str(path)), _prices(document.get("prices", {})))
    except _Mistake as mistake:
        raise UsageError(f"{path}: {mistake}") from None


def _file_of_clone() -> Path | None:
    """Looks for the clone's top without git, which a container may lack. The path is relative, so it reads well."""
    try:
        here = Path.cwd()
    except FileNotFoundError:
        return None
    # Unlike Path's, the tests of os.path do not raise for a folder that may not be read.
    top = next((folder for folder in (here, *here.parents) if os.path.lexists(folder / ".git")), None)
    if top is None or not os.path.lexists(top / IN_A_CLONE):
        return None
    path = Path(os.path.relpath(top / IN_A_CLONE))
    if not (path.is_file() and path.resolve().is_relative_to(top)):
        raise UsageError(f"{path} is not a file inside this clone. To read it anyway, add --config {path}")
    return path


def _read(path: Path) -> dict[str, object]:
    import tomllib

    try:
        with path.expanduser().open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as problem:
        raise _Mistake(f"the settings file cannot be read: {problem.strerror}") from None
    except RuntimeError:
        raise _Mistake("it starts with a home folder that does not exist") from None
    if len(content) > MAX_BYTES:
        raise _Mistake(f"it is over {MAX_BYTES // 1000} kB, the most that a settings file may be")
    for number, line in enumerate(content.splitlines(), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise _Mistake(f"line {number} is over {MAX_LINE_LENGTH:,} bytes, the most that a line may be")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _Mistake("it is not UTF-8 text. Save it as UTF-8") from None
    except tomllib.TOMLDecodeError as problem:
        raise _Mistake(f"it is not valid TOML: {problem}") from None
    except RecursionError:
        raise _Mistake("its brackets are nested too deeply") from None


def _refuse_unknown_keys(table: Mapping[str, object], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            meant = nearest(key, known)
            hint = f"Did you mean '{meant}'?" if meant else f"The keys are {', '.join(known)}"
            raise _Mistake(f"unknown key {_shown(key)}. {hint}")


def _mutes(entries: object, file: str) -> tuple[Mute, ...]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise _Mistake("start each mute with a line [[ignore]], in double brackets")
    mutes = []
    for number, entry in enumerate(entries, 1):
        try:
            mutes.append(_mute(entry, file))
        except _Mistake as mistake:
            raise _Mistake(f"[[ignore]] number {number}: {mistake}") from None
    return tuple(mutes)


def _mute(entry: Mapping[str, object], file: str) -> Mute:
    _refuse_unknown_keys(entry, _MUTE_KEYS)
    kind, finding_id = _kind_and_id(_name(entry, "kind"), _name(entry, "id"))
    mute = Mute(
        kind=kind,
        id=finding_id,
        subject=_name(entry, "workflow"),
        repo=_repo(_name(entry, "repo")),
        job=_name(entry, "job"),
        reason=_text(entry, "reason") or None,
        until=_time(entry["until"]) if "until" in entry else None,
        file=file,
    )
    if mute.job and RULES[mute.kind].topic is not Topic.JOB:
        raise _Mistake(f"a {mute.kind} finding is not about one job, so leave job out")
    return mute


def _text(entry: Mapping[str, object], key: str) -> str | None:
    value = entry.get(key)
    if value is None:
        return None
    if not isinstance(value, str):
        remedy = ". Write one [[ignore]] for each" if isinstance(value, list) else ""
        raise _Mistake(f"{key} must be text in quotes, not {_shown(value)}{remedy}")
    return value.strip()


def _name(entry: Mapping[str, object], key: str) -> str | None:
    name = _text(entry, key)
    if name == "":  # A blank left by a template must not mute everything.
        raise _Mistake(f"{key} is empty; give a name")
    return name


def _kind_and_id(typed_kind: str | None, typed_id: str | None) -> tuple[Kind, str | None]:
    kind = Kind.from_typed(typed_kind) if typed_kind else None
    if typed_kind and kind is None:
        raise _Mistake(f"kind {_shown(typed_kind)} is not a kind of finding: {', '.join(Kind)}")
    if typed_id is None:
        if kind is None:
            raise _Mistake('kind is missing; add a line like kind = "hang", or a finding\'s id')
        return kind, None
    parsed = parse_id(typed_id)
    if parsed is None or kind not in (None, parsed[0]):
        raise _Mistake(f"id {_shown(typed_id)} is no {kind or 'finding'}'s id. `cihist report --all` prints them")
    return parsed


def _repo(typed: str | None) -> str | None:
    if typed is None:
        return None
    _, name = split_repo(typed)
    if name is None:
        raise _Mistake(f"repo {_shown(quotable(typed))} is not OWNER/NAME or a repository's URL")
    return name


def _time(value: object) -> int:
    """A date in quotes is as good as a bare one. It is in UTC unless it has an offset."""
    try:
        moment = datetime.fromisoformat(value.strip() if isinstance(value, str) else _iso(value))
    except ValueError:
        raise _Mistake(f"until must be a date like 2027-03-01, not {_shown(value)}") from None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _iso(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else ""


def _prices(table: object) -> dict[str, float]:
    if not isinstance(table, dict):
        raise _Mistake('put prices under a line [prices], each like "spot-16" = 0.05')
    prices: dict[str, float] = {}
    for typed, price in table.items():
        label, where = typed.strip().lower(), f"[prices] {_shown(typed)}"
        if isinstance(price, dict):
            raise _Mistake(f'{where} has no price. A label with a dot needs quotes, like "ubuntu-24.04" = 0.006')
        if isinstance(price, bool) or not isinstance(price, int | float):
            raise _Mistake(f"{where} must be USD a minute, a bare number like 0.05, not {_shown(price)}")
        if not 0 <= price <= MAX_PRICE_USD:
            raise _Mistake(f"{where} must be from 0 to {MAX_PRICE_USD} USD a minute, not {_shown(price)}")
        if not label:
            raise _Mistake(f"{where} is empty; give a runs-on label")
        if label in prices:
            raise _Mistake(f"{where} is there twice; a label's letter case does not count")
        prices[label] = float(price)
    return prices


def _shown(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a table"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if len(text) > _LONGEST_QUOTE:
        text = f"{text[:_LONGEST_QUOTE]}…"
    return f"'{text}'" if isinstance(value, str) else text
