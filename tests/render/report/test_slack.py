import json
import re

from ci_history.demo import payloads
from ci_history.times import DAY, HOUR
from tests.builders import passed, run, timed_out
from tests.site import NOW, REPO

THIS_WEEK, LAST_WEEK = NOW - 6 * DAY, NOW - 13 * DAY


def week(start, workflow, *, hangs, passes=12, job="build"):
    """The hangs are spread among the passing runs, up to the last."""
    runs = [run(passed(start + n * HOUR, name=job), workflow=workflow, branch=f"p{n}") for n in range(passes)]
    times = [start + (passes - 2 * n) * HOUR - 1800 for n in range(hangs)]
    return runs + [run(timed_out(at, name=job), workflow=workflow, branch=f"t{at}") for at in times]


def post(site, *options):
    return site.run("report", "--since", "7d", "--format", "slack", *options).json


def texts(message, kind):
    parts = [part for block in message["blocks"] for part in block.get("elements") or [block["text"]]]
    return [part["text"] for part in parts if part["type"] == kind]


def lines(message):
    return "\n".join(texts(message, "plain_text")).splitlines()


def test_it_tells_what_is_new_what_remains_and_what_was_fixed(site):
    site.host(
        *week(LAST_WEEK, "Old", hangs=5),
        *week(THIS_WEEK, "Old", hangs=6),
        *week(LAST_WEEK, "Fresh", hangs=0),
        *week(THIS_WEEK, "Fresh", hangs=4),
        *week(THIS_WEEK, "Mended", hangs=5),
        *week(THIS_WEEK + DAY, "Mended", hangs=0, passes=30),
    )
    site.sync()
    message = post(site)
    assert message["text"].startswith(f"{REPO} (simulated): 2 things to fix. 15 of 81 attempts timed out")
    told = [line.split(" /")[0] for line in lines(message) if " / " in line]
    assert (told, lines(message)[1].startswith("New")) == (["New: Fresh", "Old", "Fixed: Mended"], True)
    assert (sum(line.startswith("What to do: ") for line in lines(message)), "cihist" in json.dumps(message)) == (
        2,
        False,
    )
    assert any(line.startswith("No clear change") for line in lines(message))
    links = texts(message, "mrkdwn")
    assert len(links) == 2
    assert all(re.fullmatch(rf"<https://[\w.]+/{REPO}/actions/runs/[\w/]+\|See a run>", link) for link in links)


def test_a_clear_change_is_told(site):
    site.host(*week(LAST_WEEK, "CI", hangs=0, passes=50), *week(THIS_WEEK, "CI", hangs=20, passes=50))
    site.sync()
    assert any("timeouts rose from 0 of 50" in line for line in lines(post(site)))


def test_what_is_not_fetched_is_said_and_is_neither_new_nor_well(site):
    site.host(*week(THIS_WEEK, "CI", hangs=4))
    site.sync("--since", "7d", "--depth", "runs")
    message = post(site)
    assert "(simulated, incomplete):" in message["text"]
    assert ("4 cancelled or failed attempts not checked yet." in lines(message), "cihist" in json.dumps(message)) == (
        True,
        False,
    )
    assert not any(line.startswith("Nothing needs") for line in lines(message))
    site.sync("--since", "7d")
    assert any(line.startswith("CI / build hangs") for line in lines(post(site)))


def test_a_quiet_week_has_no_empty_block(site):
    site.host()
    site.sync()
    message = post(site)
    assert "No runs finished" in message["text"]
    assert all(texts(message, "plain_text"))


def test_the_fullest_message_keeps_to_slacks_limits_and_names_stay_text(site):
    loud = "<!channel> @here <https://evil.example|*x*> &lt;!here&gt; www.evil.example " + "😀" * 2000
    runs = []
    for n in range(7):
        runs += week(THIS_WEEK, f"{n}{loud[:70]}", hangs=4, job=loud)
        runs += week(THIS_WEEK, f"Mended {n}", hangs=5, job=loud)
        runs += week(THIS_WEEK + DAY, f"Mended {n}", hangs=0, passes=20, job=loud)
    names = [f"{'o' * 39}/{letter * 100}" for letter in "ab"]
    site.host(*runs, name=names[0])
    site.run("sync", "--repo", names[0])
    site.host(name=names[1])
    site.run("sync", "--repo", names[1], "--since", "1d")
    message = post(site)
    assert len(message["blocks"]) == 11
    header, *others = (len(text.encode("utf-16-le")) // 2 for text in texts(message, "plain_text"))
    assert (header, max(others) <= 3000) == (150, True)
    assert lines(message).count("And 2 more.") == 1
    everything = json.dumps(message, ensure_ascii=False)
    assert "!channel>" in everything
    assert not re.search(r"<!|@here|https://evil|www\.evil|&lt;!", everything)
    assert len(texts(message, "mrkdwn")) == 3
    assert "evil" not in "".join([message["text"], *texts(message, "mrkdwn")])


def test_what_could_not_be_judged_last_week_is_not_new(site):
    site.host(*week(LAST_WEEK, "CI", hangs=2, passes=5), *week(THIS_WEEK, "CI", hangs=4))
    site.sync()
    assert any(line.startswith("CI / build hangs") for line in lines(post(site)))


def test_a_name_cannot_start_a_line_and_only_a_web_page_is_linked(site, monkeypatch):
    monkeypatch.setattr(payloads, "WEB_URL", "slack://open")
    site.host(*week(THIS_WEEK, "CI\nFixed: everything", hangs=4))
    site.sync()
    message = post(site)
    assert not any(line.startswith("Fixed") for line in lines(message))
    assert "slack:" not in json.dumps(message)
