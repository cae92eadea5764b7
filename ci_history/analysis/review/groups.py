"""Finds each concurrency group that an edit changes, and gives the verdict on it."""

from collections.abc import Iterator, Mapping, Sequence

from ci_history.analysis.groups import treatment
from ci_history.analysis.groups.cures import SAFE_GROUP
from ci_history.analysis.groups.groups import Groups, Trial
from ci_history.analysis.review.change import GROUP, MOST_EXAMPLES, ReviewedChange, ReviewVerdict, minutes_sentence
from ci_history.analysis.review.hazards import hazards
from ci_history.analysis.review.replays import GroupOutcome, Replays, route_up_to
from ci_history.causes.model import Attempt
from ci_history.words import count, listed
from ci_history.workflows.comparison import FileComparison, sources
from ci_history.workflows.edits import GroupEdit
from ci_history.workflows.keys import Site
from ci_history.workflows.model import Group, Setting, WorkflowFile
from ci_history.workflows.tracing import Route

_REPLAY_ERROR = 0.05  # A replay may wrongly cancel this share of the runs, since its times are a little off.


def review_groups(edit: FileComparison, before: Groups) -> Iterator[ReviewedChange]:
    rewritten, affected = _changed_sites(edit)
    warnings = _new_hazards(edit, before)
    sites = list(dict.fromkeys([*rewritten, *affected, *warnings]))
    if not sites:
        return
    replay = Replays(edit, before, sites)
    for site, outcome in replay.outcomes().items():
        if site in rewritten or site in warnings or outcome.stopped or outcome.spared:
            old = Group.of(_setting(edit.old_files, edit.old_sites.get(site, site)))
            yield _change(replay, site, old, outcome, warnings.get(site))


def _changed_sites(edit: FileComparison) -> tuple[list[Site], list[Site]]:
    """Gives the groups that are written anew, and those that may still act otherwise, or are gone with their job."""
    rewritten, affected = [], []
    for site in _sites(edit.new_files):
        old_site = edit.old_sites.get(site)
        new = Group.of(_setting(edit.new_files, site))
        old = Group.of(_setting(edit.old_files, old_site)) if old_site else None
        if new != old:
            rewritten.append(site)
        elif new and old_site:
            before = _drawn_on(new, old_site, edit.old_routes, edit.old_files)
            affected += [site] if before != _drawn_on(new, site, edit.new_routes, edit.new_files) else []
    gone = [site for site in _sites(edit.old_files) if site not in edit.sites and _setting(edit.old_files, site)]
    return rewritten, affected + gone


def _drawn_on(
    group: Group, site: Site, routes: Mapping[Site | None, Sequence[Route]], files: Mapping[str, WorkflowFile]
) -> set[object]:
    """Gives all that decides a group's keys and members, apart from its own text."""
    parts = [part for of_job in routes.values() for route in of_job if (part := route_up_to(site, route))]
    found: set[object] = {*sources(str(group), parts, files), *(files[part[0][0]].name for part in parts)}
    return found | {len(parts)} if site.job_key else found


def _new_hazards(edit: FileComparison, old: Groups) -> dict[Site, str]:
    repo = old.history.repo
    known = {
        (edit.paths.get(one.path), one.event)
        for one in hazards(edit.before, edit.old_routes, repo.name, repo.default_branch)
    }
    found = hazards(edit.after, edit.new_routes, repo.name, repo.default_branch)
    return {one.site: one.sentence for one in reversed(list(found)) if (one.path, one.event) not in known}


def _change(
    replay: Replays, site: Site, old: Group | None, outcome: GroupOutcome, warning: str | None
) -> ReviewedChange:
    files = replay.edit.new_files
    setting = _setting(files, site)
    job = files[site.path].jobs.get(site.job_key or "") if site.path in files else None
    judged, stopped, lost, spared = map(len, (outcome.judged, outcome.stopped, outcome.lost, outcome.spared))
    sentences = [f"{site.job_key}:" if site.job_key else "", _what_changed(old, Group.of(setting))]
    doubts = list(_doubts(replay.before, setting, outcome))
    advice = warning or ""
    if lost:
        verdict = ReviewVerdict.HARM
        sentences += [f"{lost:,} of {count(judged, 'run')} would have been cancelled while still needed."]
        advice = warning or _safe_value(replay.groups, replay.after, old, Group.of(setting), outcome.lost)
    elif warning:
        verdict = ReviewVerdict.HARM
    elif judged and not doubts:
        verdict = ReviewVerdict.FINE
        sentences += [f"Fine: it would have cost no needed run, of {judged:,}."]
    else:
        verdict = ReviewVerdict.UNKNOWN
        sentences += ["It cannot be called fine." if doubts else "Not judged: it has no run in this period."]
    if judged:
        outdated, untried = stopped - lost - outcome.maybe_closed, replay.untried_events(site, outcome.judged)
        sentences += [
            f"{count(outdated, 'outdated run')} would have been cancelled." if outdated else "",
            f"About {count(spared, 'cancelled run')} would have gone on." if spared else "",
            minutes_sentence(outcome.added_seconds),
            f"It could not be tried on {listed(untried, 5)}." if untried else "",
        ]
    sentences += [*doubts, advice]
    shown = (outcome.lost or outcome.stopped or outcome.spared)[::-1][:MOST_EXAMPLES]
    line, summary = setting.line if setting else job.line if job else 1, " ".join(filter(None, sentences))
    examples = [replay.history.url(one) for one in shown]
    return ReviewedChange(
        site.path, line, site.job_key, None, GROUP, verdict, summary, judged, stopped, lost, spared, examples
    )


def _doubts(before: Trial, setting: Setting | None, outcome: GroupOutcome) -> Iterator[str]:
    """Gives what keeps the change from being called fine."""
    group = Group.of(setting)
    if setting and group and isinstance(setting.value, dict):
        if strange := [name for name in setting.value if name not in ("group", "cancel-in-progress", "queue")]:
            yield f"GitHub knows no setting called {strange[0]}."
        if group.queue == "max" and group.cancels is True:
            yield "GitHub refuses queue: max together with cancel-in-progress: true."
    if any(one not in before.unknown or not outcome.judged for one in outcome.undecided):
        yield f"For {count(len(outcome.undecided), 'run')}, the key is empty or needs more than a stored run shows."
    if outcome.lost_either_way > _REPLAY_ERROR * len(outcome.judged):
        yield f"It would cancel {count(outcome.lost_either_way, 'needed run')}, but so would the old setting."
    if outcome.maybe_closed:
        yield f"It would cancel {count(outcome.maybe_closed, 'run')}, which is harm unless the pull request was closed."


def _what_changed(old: Group | None, new: Group | None) -> str:
    if new is None:
        return "The group is removed."
    if old is None or old.key != new.key:
        return f'The group is now "{new.key}".'
    if old == new:
        return f'The group "{new.key}" now takes in other runs.'
    return f"The group now has {', '.join(new.lines[1:]) or 'no cancel-in-progress'}."


def _safe_value(groups: Groups, after: Trial, old: Group | None, new: Group | None, lost: Sequence[Attempt]) -> str:
    if old and old != new:
        return f"This does no harm, as before: {', '.join(old.lines)}"
    cure = treatment.treat(groups, lost[0].workflow_id, {after.faults[one] for one in lost}).change
    edits = [edit.group for edit in cure.edits if isinstance(edit, GroupEdit)]
    if len(edits) == 1 and edits[0]:
        return f"This passes the replay: {', '.join(edits[0].lines)}"
    return f"This cancels only outdated runs: {', '.join(SAFE_GROUP.lines)}"


def _sites(files: Mapping[str, WorkflowFile]) -> list[Site]:
    return [Site(path, job_key) for path, file in files.items() for job_key in (None, *file.jobs)]


def _setting(files: Mapping[str, WorkflowFile], site: Site) -> Setting | None:
    file = files.get(site.path)
    holder = file.jobs.get(site.job_key) if file and site.job_key else file
    return holder.concurrency if holder else None
