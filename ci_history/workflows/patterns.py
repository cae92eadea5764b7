"""Names with gaps where their text is unknown. Matching never backtracks."""

from collections.abc import Iterable
from typing import NamedTuple

from ci_history.workflows.values import UNKNOWN, Unknown

MAX_PART = 100  # GitHub cuts a longer name, and ends it with dots.
DOTS = "..."


class Pattern(NamedTuple):
    literals: tuple[str, ...]  # There is a gap between each two.

    @classmethod
    def of(cls, pieces: Iterable[str | Unknown]) -> "Pattern":
        literals = [""]
        for piece in pieces:
            if piece is UNKNOWN:
                literals.append("")
            else:
                literals[-1] += piece
        literals[0] = literals[0].lstrip()
        literals[-1] = literals[-1].rstrip()
        return cls(tuple(literals))

    @property
    def is_exact(self) -> bool:
        return len(self.literals) == 1

    @property
    def has_words(self) -> bool:
        """Without any, a pattern fits nearly every name."""
        return any(character.isalnum() for literal in self.literals for character in literal)

    @property
    def has_gaps_only_in_parentheses(self) -> bool:
        depth = 0
        for literal in self.literals[:-1]:
            depth += literal.count("(") - literal.count(")")
            if depth < 1:
                return False
        return True

    def fit(self, name: str) -> int | None:
        """Gives how many of the name's characters are literal text here, or None if it does not fit."""
        # The space beside an empty gap is trimmed from either end of a name.
        if any(self._fits(padded) for padded in (name, f"{name} ", f" {name}", f" {name} ")):
            return min(len(name), sum(map(len, self.literals)))
        if name.endswith(DOTS) and MAX_PART in (len(name), len(_utf16(name)) // 2):
            return self._fit_start(name.removesuffix(DOTS))
        return None

    def _fits(self, name: str) -> bool:
        if self.is_exact:
            return name == self.literals[0]
        first, *middle, last = self.literals
        position, end = len(first), len(name) - len(last)
        if position > end or not name.startswith(first) or not name.endswith(last):
            return False
        for literal in middle:
            found = name.find(literal, position, end)
            if found < 0:
                return False
            position = found + len(literal)
        return True

    def _fit_start(self, start: str) -> int | None:
        first, *rest = self.literals
        if first.startswith(start):
            return len(start)
        if not start.startswith(first):
            return None
        position = matched = len(first)
        for literal in rest:
            found = start.find(literal, position)
            if found < 0:
                break
            position = found + len(literal)
            matched += len(literal)
        # If the cut took all the words, nothing ties the name to this pattern.
        return matched if Pattern(self.literals[:1]).has_words or matched > sum(map(len, rest)) // 2 else None


def spellings(name: str) -> set[str]:
    """Gives the name whole, and cut. GitHub's parser counts UTF-16 units; its service may count characters."""
    kept, units = MAX_PART - len(DOTS), _utf16(name)
    found = {name}
    if len(name) > MAX_PART:
        found.add(name[:kept] + DOTS)
    if len(units) > 2 * MAX_PART:
        found.add(units[: 2 * kept].decode("utf-16-le", "replace") + DOTS)
    return found


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "replace")
