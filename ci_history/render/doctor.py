"""Writes a diagnosis. It holds no names and none of GitHub's messages, so that it can go into a bug report."""

import re
from typing import TextIO

from ci_history import __version__
from ci_history.app.doctor import Diagnosis, Resource, Result
from ci_history.render.formats import StatusFormat
from ci_history.render.writers.blocks import Block, Line
from ci_history.render.writers.data import write_json
from ci_history.render.writers.terminal import write_terminal
from ci_history.words import count

_WITHOUT: dict[Resource, str] = {
    "runs": "Nothing works without them: give it Actions: read.",
    "annotations": (
        "Causes are then inferred from the workflow files, or stay unread. A classic token with the repo scope can"
        " read them, and so can a GitHub App with Checks: read."
    ),
    "files": "Findings then have no line and no patch: give it Contents: read.",
}
_REPORT_IT = "Please report this."


def write_diagnosis(diagnosis: Diagnosis, output_format: StatusFormat, out: TextIO) -> None:
    details, results = _details(diagnosis), diagnosis.results
    if output_format is StatusFormat.JSON:
        checks = [{"name": name, "result": result, "detail": details[name]} for name, result in results.items()]
        write_json({"checks": checks}, out)
        return
    differing = sum(result is Result.DIFFERS for result in results.values())
    headline = f"{count(differing, 'check differs', 'checks differ')} from what cihist assumes."
    cut_short = " It stopped early, for want of requests." if diagnosis.sample.is_cut_short else ""
    opening: list[Block] = [
        Line(headline if differing else "Nothing that could be tested differs from what cihist assumes.", "headline"),
        Line(f"cihist {__version__}, {count(diagnosis.requests, 'request')}.{cut_short}", "quiet"),
    ]
    lines: list[Block] = []
    for name, result in results.items():
        lines += [Line(f"{name}: {result.replace('_', ' ')}", "heading"), Line(details[name], indent=2)]
    write_terminal([opening, lines], out)


def _details(diagnosis: Diagnosis) -> dict[str, str]:
    etags = {
        Result.OK: "A repeated request was answered as unchanged, so an idle poll is cheap.",
        Result.DIFFERS: "A repeated request was charged again, so every poll costs quota. A proxy may drop ETags.",
        Result.NOT_TESTED: "No finished run could be read.",
    }
    return {
        "access": _access(diagnosis),
        "etags": etags[diagnosis.etags.result],
        "graphql": _graphql(diagnosis),
        "wordings": _wordings(diagnosis),
        "files": _files(diagnosis),
    }


def _access(diagnosis: Diagnosis) -> str:
    sample = diagnosis.sample
    readable = [resource for resource in _WITHOUT if resource in sample.readable - sample.refused.keys()]
    sentences = [f"The token may read: {', '.join(readable)}."] if readable else []
    for resource, permissions in sample.refused.items():
        # The header is the server's text, so only what looks like permissions is repeated.
        asked = (
            f" (GitHub asks for {permissions})" if re.fullmatch(r"([a-z_]+=[a-z]+[,; ]*)+", permissions or "") else ""
        )
        sentences.append(f"It may not read the {resource}{asked}. {_WITHOUT[resource]}")
    if sample.failed:
        sentences.append(f"GitHub failed to send some {' and '.join(sorted(sample.failed))}. Try again later.")
    if untried := [resource for resource in _WITHOUT if resource not in (*readable, *sample.refused, *sample.failed)]:
        sentences.append(f"Not tried: {', '.join(untried)}.")
    return " ".join(sentences)


def _graphql(diagnosis: Diagnosis) -> str:
    score = diagnosis.graphql
    if score.wrong:
        return (
            f"It disagreed with REST on {score.wrong} of {count(score.tested, 'run')}. Add --no-graphql. {_REPORT_IT}"
        )
    if score.tested:
        return f"It agreed with REST on the stopped jobs of {count(score.tested, 'run')}."
    why = "It was not asked" if diagnosis.sample.previews is None else "It gave no usable answer"
    return f"{why}. REST alone brings the same data, for more requests."


def _wordings(diagnosis: Diagnosis) -> str:
    score, jobs = diagnosis.wordings, count(diagnosis.wordings.tested, "cancelled job")
    if score.wrong:
        unknown = f"{score.wrong} of {jobs} had a message that cihist does not know."
        return f"{unknown} After a sync, `cihist status` shows them. {_REPORT_IT}"
    return f"No unknown message on {jobs}." if score.tested else "No cancelled job's annotations could be read."


def _files(diagnosis: Diagnosis) -> str:
    names, limits = diagnosis.names, diagnosis.limits
    if not names.tested:
        return "No job could be held against its workflow file."
    sentences = [f"The files explain {names.tested - names.wrong} of {count(names.tested, 'job name')}."]
    if limits.tested:
        sentences.append(f"{limits.tested - limits.wrong} of {count(limits.tested, 'timeout')} had the file's limit.")
    if diagnosis.results["files"] is Result.DIFFERS:
        sentences.append("Unless those runs' branches had files of their own, please report this.")
    return " ".join(sentences)
