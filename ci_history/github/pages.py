"""What an endpoint returns: one value or a page of them, with the ETag to ask again for free."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ci_history.github.errors import InvalidResponse
from ci_history.github.replies import Reply
from ci_history.github.values import ETag

T = TypeVar("T")
PAGE_SIZE = 100


@dataclass(frozen=True)
class Fetched(Generic[T]):
    value: T | None  # It is None if nothing has changed since the ETag that was sent.
    etag: ETag | None


@dataclass(frozen=True)
class Page(Generic[T]):
    number: int
    etag: ETag | None
    has_next: bool
    unchanged: bool = False
    total_count: int | None = None
    rows: list[T] = field(default_factory=list)
    invalid_rows: list[str] = field(default_factory=list)  # Each says why one row could not be read.

    def every_row(self) -> list[T]:
        """For a list that is of use only when it is whole."""
        if self.invalid_rows:
            raise InvalidResponse(self.invalid_rows[0])
        return self.rows


def to_fetched(reply: Reply, parse: Callable[[object], T]) -> Fetched[T]:
    return Fetched(None if reply.unchanged else parse(reply.json), reply.etag)


def to_page(reply: Reply, number: int, parse: Callable[[object], T], key: str | None = None) -> Page[T]:
    """GitHub sends rows either bare or under a key. They are read one by one, so a bad row costs only itself."""
    if reply.unchanged:
        return Page(number, reply.etag, reply.has_next, unchanged=True)
    envelope = reply.json if isinstance(reply.json, dict) else {}
    listed = envelope.get(key) if key else reply.json
    if not isinstance(listed, list):
        raise InvalidResponse(f"'{key}' is missing from the reply" if key else "the reply is not a list")
    count = envelope.get("total_count")
    is_a_count = type(count) is int and 0 <= count < 2**31
    page: Page[T] = Page(number, reply.etag, reply.has_next, total_count=count if is_a_count else None)
    for row in listed:
        try:
            page.rows.append(parse(row))
        except InvalidResponse as problem:
            page.invalid_rows.append(str(problem))
    return page


def each_page(get_page: Callable[[int], Page[T]], limit: int, what: str) -> Iterator[Page[T]]:
    """Goes on to the last page, and refuses a list that has no end."""
    for number in range(1, limit + 1):
        page = get_page(number)
        yield page
        if not page.has_next:
            return
    raise too_many_pages(limit, what)


def too_many_pages(limit: int, what: str) -> InvalidResponse:
    return InvalidResponse(f"the list of {what} is over cihist's limit of {limit} pages")
