"""A report as the body of a Slack webhook: the headline, the change, what is new, and what was fixed.

Slack's markup has no escape for * or _, so names go only in plain text, which it does not parse.
"""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from ci_history.analysis.finding import Finding
from ci_history.app.report import Report
from ci_history.render import cost_words, finding_words, headline, notices, report_outline
from ci_history.render.text import visible
from ci_history.words import count

Json = dict[str, Any]

# A finding takes two blocks, and the rest of the message at most six.
MOST_FINDINGS = 3
MOST_FIXED = 5

# Slack refuses a whole message in which one text is longer than this.
_LONGEST_HEADER = 150
_LONGEST_TEXT = 3000
_LONGEST_LINE = 450  # One long name must not crowd out the lines after it.

# A word joiner keeps these from starting a mention, a link or an entity, wherever the text is passed on or pasted.
_MARKUP_START = re.compile(r"(?<=[<@])(?=\S)|(?<=&)(?=#?\w+;)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def message(report: Report) -> Json:
    subject = report_outline.subject(report)
    sentences, gaps = headline.headline(report), notices.all_notices(report)
    change = headline.change_sentence(report) or headline.no_change_sentence(report)
    header = f"CI report: {subject}{' (simulated)' if report.simulated else ''}"
    blocks = [
        {"type": "header", "text": _plain([header], _LONGEST_HEADER)},
        *_section(gaps),
        *_section([*sentences, change, cost_words.cost_sentence(report)]),
        *_attention(report),
        *_section(_fixed(report)),
        _footer(report),
    ]
    # A notification shows only this. It is markup, so it holds no names but those of repositories.
    marks = ", ".join(mark for mark, holds in (("simulated", report.simulated), ("incomplete", gaps)) if holds)
    text = f"{subject} ({marks}): {sentences[0]}" if marks else f"{subject}: {sentences[0]}"
    return {"text": _escaped(_inert(text)), "blocks": blocks}


def _attention(report: Report) -> list[Json]:
    new = {finding.key for finding in report.news.new} if report.news else set()
    active = [finding for finding in report.advice.findings if finding.active]
    if not active:
        return _section([report_outline.findings_heading(report)] if report.figures.totals.attempts else [])
    active.sort(key=lambda finding: finding.key not in new)
    blocks = []
    for finding in active[:MOST_FINDINGS]:
        blocks += _finding(finding, report, is_new=finding.key in new)
    if rest := active[MOST_FINDINGS:]:
        also_new = sum(finding.key in new for finding in rest)
        blocks += _section([f"And {len(rest):,} more to look at" + (f" ({also_new:,} new)." if also_new else ".")])
    return blocks


def _finding(finding: Finding, report: Report, *, is_new: bool) -> list[Json]:
    """The fix is left to the full report, which has room for its YAML and its caveat."""
    title = f"{'New' if is_new else 'Needs attention'}: {finding_words.title(finding, report)}"
    details = " ".join(filter(None, [finding.wording.figures, finding_words.cost_sentence(finding, report)]))
    state = _plain([finding_words.state(finding, report)])
    return [*_section([title, details]), {"type": "context", "elements": [*_link("See a run", finding.url), state]}]


def _fixed(report: Report) -> list[str]:
    fixed = report.news.fixed if report.news else []
    lines = [f"Fixed: {finding_words.fixed_title(finding, report)}." for finding in fixed[:MOST_FIXED]]
    if rest := fixed[MOST_FIXED:]:
        lines.append(f"And {count(len(rest), 'more fix', 'more fixes')}.")
    return lines


def _footer(report: Report) -> Json:
    needs_advice = any(finding.active for finding in report.advice.findings)
    lines = [
        report_outline.context(report),
        cost_words.prices_note(report) if report.costs.total.priced_minutes else None,
        "Run cihist report to see what to change." if needs_advice else None,
    ]
    return {"type": "context", "elements": [_plain(filter(None, lines))]}


def _section(lines: Iterable[str | None]) -> list[Json]:
    """Gives no block for no lines, since Slack refuses an empty one."""
    said = [line for line in lines if line]
    return [{"type": "section", "text": _plain(said)}] if said else []


def _plain(lines: Iterable[str], longest: int = _LONGEST_TEXT) -> Json:
    text = "\n".join(_clipped(_inert(line), _LONGEST_LINE) for line in lines)
    return {"type": "plain_text", "text": _clipped(text, longest), "emoji": False}


def _link(label: str, url: str) -> list[Json]:
    """Gives none for an address that is not a web page's, or that would have to be cut."""
    text = f"<{quote(url, safe=':/%#')}|{label}>"
    is_usable = url.startswith(("https://", "http://")) and len(text) <= _LONGEST_TEXT
    return [{"type": "mrkdwn", "text": text, "verbatim": True}] if is_usable else []


def _inert(text: str) -> str:
    return _MARKUP_START.sub(_WORD_JOINER, visible(text))


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _clipped(text: str, longest: int) -> str:
    """Counts in UTF-16, where an emoji is two, in case Slack does."""
    encoded = text.encode("utf-16-le")
    if len(encoded) <= 2 * longest:
        return text
    return encoded[: 2 * (longest - 1)].decode("utf-16-le", errors="ignore") + "…"
