"""The page as people meet it: by mouse, finger, keyboard and screen reader, wide and narrow."""

import os
from itertools import pairwise
from pathlib import Path

import pytest

from tests.pages import HOSTILE, listed, page_of, several_repositories

AXE_CORE = os.environ.get("AXE_CORE")
PHONE = 390
ROWS = ".attempts tbody tr:visible"
OPEN_ALL = "document.querySelectorAll('details').forEach(details => details.open = true)"
CUT_OFF = """() => [...document.querySelectorAll('main :is(a, b, p, td, tbody th, h3, pre span, select, button)')]
  .filter(element => {
    const box = element.getBoundingClientRect();
    const overflows = element.clientWidth && element.scrollWidth > element.clientWidth + 1;
    return box.left < 0 || box.right > innerWidth || (overflows && !element.matches('.column, select'));
  }).map(element => element.outerHTML.slice(0, 80))"""


@pytest.fixture
def demo(site):
    site.run("demo", "--db", site.db)
    return page_of(site)


@pytest.fixture
def hostile(site):
    several_repositories(site, HOSTILE)
    return page_of(site, "--by", "branch")


def status(page):
    return page.get_by_role("status").inner_text()


def column_of(page, number):
    return page.locator(f"{ROWS} td:nth-child({number})").all_inner_texts()


def test_nothing_is_cut_off_at_any_width_and_names_stay_text(show, hostile):
    for width in (320, PHONE, 800, 1280):
        page = show(hostile, width)
        page.evaluate(OPEN_ALL)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(CUT_OFF) == []
    page.get_by_role("link", name="See its 3 attempts").click()
    assert status(page) == f"acme/hangs: {HOSTILE} / {HOSTILE} hangs: 3 attempts."
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)


@pytest.mark.skipif(not AXE_CORE, reason="needs AXE_CORE, the path of axe.min.js")
@pytest.mark.parametrize("report", ["demo", "hostile"])
def test_axe_finds_no_violation(show, request, report):
    html = request.getfixturevalue(report)
    for width, scheme in ((1280, "light"), (PHONE, "dark")):
        page = show(html, width, color_scheme=scheme)
        page.evaluate(OPEN_ALL)
        page.evaluate(Path(AXE_CORE).read_text("utf-8"))
        violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in violations] == []


def test_the_list_is_filtered_searched_and_sorted(show, hostile):
    page = show(hostile)
    assert status(page) == "12 attempts."
    page.get_by_role("link", name="1 passed on a re-run").click()
    assert (page.locator(ROWS).count(), page.locator(ROWS).is_visible()) == (1, True)
    assert "Passed on a re-run" in column_of(page, 4)[0]
    page.get_by_role("button", name="Clear the filter").click()
    page.get_by_label("Cause").select_option("Job timed out")
    assert status(page) == "4 attempts."
    page.get_by_label("Search").fill("ACME/once  build")
    assert status(page) == "1 attempt."
    page.get_by_role("link", name="The attempts").click()
    page.get_by_role("button", name="Minutes run").click()
    assert column_of(page, 5) == ["20"] * 4 + ["3"] * 8
    page.get_by_role("button", name="Minutes run").press("Enter")
    assert column_of(page, 5) == ["3"] * 8 + ["20"] * 4
    assert page.locator("[aria-sort=ascending]").inner_text() == "Minutes run"


def test_a_long_list_opens_short_and_is_whole_without_the_script(show, demo):
    attempts = len(listed(demo))
    page = show(demo)
    assert (status(page), page.locator(ROWS).count()) == (f"{attempts} attempts. The first 25 are shown.", 25)
    page.get_by_role("button", name=f"Show {attempts - 25} more").click()
    assert page.locator(ROWS).count() == attempts
    plain = show(demo, java_script_enabled=False)
    assert (plain.locator(ROWS).count(), plain.locator("select:visible, button:visible").count()) == (attempts, 0)
    plain.get_by_text("Each day's figures as a table").click()
    assert plain.locator("#when tbody tr:visible").count() == plain.locator(".column").count() == 31


def test_each_day_is_reached_by_keyboard_and_by_mouse(show, hostile):
    page = show(hostile)
    page.locator("#fix :is(a, summary)").last.focus()
    for key in ("Tab", "End", "ArrowLeft"):
        page.keyboard.press(key)
    tip = " ".join(page.locator(".tip:visible").inner_text().split())
    assert tip == "Sun 20 Sep 2026 9 of 11 attempts cut short Concurrency 8 Timed out 1"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Each day's figures as a table"
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert status(page) == "Sun 20 Sep 2026: 9 attempts."
    page.get_by_role("link", name="Fri 18 Sep 2026: 3 of 4 attempts cut short. Timed out: 3").hover()
    assert page.locator(".tip:visible").inner_text().startswith("Fri 18 Sep 2026")


def test_a_first_tap_shows_a_day_and_a_second_lists_it(show, hostile):
    page = show(hostile, PHONE, has_touch=True, is_mobile=True)
    day = page.get_by_role("link", name="Sun 20 Sep 2026")
    day.tap()
    box = page.locator(".tip:visible").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE
    assert status(page) == "12 attempts."
    day.tap()
    assert status(page) == "Sun 20 Sep 2026: 9 attempts."


def test_the_marks_of_timeouts_are_large_and_apart(show, demo):
    page = show(demo, PHONE)
    boxes = [mark.bounding_box() for mark in page.locator(".job").first.locator(".mark").all()]
    assert len(boxes) > 5
    assert min(min(box["width"], box["height"]) for box in boxes) >= 24
    assert all(left["x"] + left["width"] <= right["x"] for left, right in pairwise(boxes))


def test_it_is_dark_on_a_dark_screen_and_light_and_unfolded_on_paper(show, hostile):
    page = show(hostile, color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(15, 19, 24)"
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    assert page.locator("#jobs table").evaluate("table => table.checkVisibility()")
    assert page.locator("select:visible").count() == 0
