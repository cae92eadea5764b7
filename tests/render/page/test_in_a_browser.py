"""The page as people meet it: by mouse, finger, keyboard and screen reader, wide and narrow."""

import os
import re
from itertools import pairwise
from pathlib import Path

import pytest

from tests.pages import HOSTILE, listed, page_of, several_repositories

AXE_CORE = os.environ.get("AXE_CORE")
PHONE = 390
ROWS = "#attempts tbody tr:visible"
OPEN_ALL = "document.querySelectorAll('details').forEach(details => details.open = true)"
CUT_OFF = """() => [...document.querySelectorAll('main :is(a, b, p, td, tbody th, h3, pre span, select, button)')]
  .filter(element => {
    const box = element.getBoundingClientRect();
    const overflows = element.clientWidth && element.scrollWidth > element.clientWidth + 1;
    return box.left < 0 || box.right > innerWidth || (overflows && !element.matches('.column, select'));
  }).map(element => element.outerHTML.slice(0, 80))"""


@pytest.fixture
def shop(demo):
    return page_of(demo)


@pytest.fixture
def hostile(site):
    several_repositories(site, HOSTILE)
    return page_of(site, "--by", "branch")


def status(page):
    return page.locator("#attempts .narrowed").inner_text().removeprefix(": "), page.get_by_role("status").inner_text()


def column_of(page, number):
    return page.locator(f"{ROWS} > :nth-child({number})").all_inner_texts()


def test_nothing_is_cut_off_at_any_width_and_names_stay_text(show, hostile):
    for width in (320, PHONE, 800, 1280):
        page = show(hostile, width)
        page.evaluate(OPEN_ALL)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(CUT_OFF) == []
    page.get_by_role("link", name="See 3 attempts").click()
    assert status(page) == (f"{HOSTILE} / {HOSTILE} hangs", "3 attempts")
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)


@pytest.mark.skipif(not AXE_CORE, reason="needs AXE_CORE, the path of axe.min.js")
@pytest.mark.parametrize("report", ["shop", "hostile"])
def test_axe_finds_no_violation(show, request, report):
    html = request.getfixturevalue(report)
    for width, scheme in ((1280, "light"), (PHONE, "dark")):
        page = show(html, width, color_scheme=scheme)
        page.evaluate(OPEN_ALL)
        page.evaluate(Path(AXE_CORE).read_text("utf-8"))
        violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in violations] == []


def test_a_long_list_opens_short_and_is_whole_without_the_script(show, shop):
    attempts = len(listed(shop))
    page = show(shop)
    assert (status(page), page.locator(ROWS).count()) == (("", f"{attempts} attempts"), 15)
    page.get_by_role("button", name=f"Show {attempts - 15} more").click()
    assert page.locator(ROWS).count() == attempts
    plain = show(shop, java_script_enabled=False)
    assert (plain.locator(ROWS).count(), plain.locator("select:visible, button:visible").count()) == (attempts, 0)
    plain.get_by_text("Each day's figures as a table").click()
    assert plain.locator("#when tbody tr:visible").count() == plain.locator(".column").count() == 31


def test_each_day_is_reached_by_keyboard_and_by_mouse(show, hostile):
    page = show(hostile)
    page.locator("#fix :is(a, summary):visible").last.focus()
    for key in ("Tab", "End", "ArrowLeft"):
        page.keyboard.press(key)
    tip = " ".join(page.locator(".tip:visible").inner_text().split())
    assert tip == "Sun 20 Sep 2026 9 of 11 attempts cut short Concurrency 8 Timed out 1"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Each day's figures as a table"
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert status(page) == ("Day: 2026-09-20", "9 attempts")
    page.get_by_role("link", name="Fri 18 Sep 2026: 3 of 4 attempts cut short. Timed out: 3").hover()
    assert page.locator(".tip:visible").inner_text().startswith("Fri 18 Sep 2026")


def test_a_first_tap_shows_a_day_and_a_second_lists_it(show, hostile):
    page = show(hostile, PHONE, has_touch=True, is_mobile=True)
    day = page.get_by_role("link", name="Sun 20 Sep 2026")
    day.tap()
    box = page.locator(".tip:visible").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE
    assert status(page) == ("", "12 attempts")
    day.tap()
    assert status(page) == ("Day: 2026-09-20", "9 attempts")


def test_the_marks_of_timeouts_are_large_and_apart(show, shop):
    page = show(shop, PHONE)
    boxes = [mark.bounding_box() for mark in page.locator(".job").first.locator(".mark").all()]
    assert len(boxes) > 5
    assert min(min(box["width"], box["height"]) for box in boxes) >= 24
    assert all(left["x"] + left["width"] <= right["x"] for left, right in pairwise(boxes))


def test_there_is_one_filter_which_the_menus_and_the_heading_show(show, hostile):
    page = show(hostile)
    page.get_by_role("link", name="1 passed on a re-run").click()
    assert (status(page), page.locator(ROWS).is_visible()) == (("Timeout hidden by a re-run", "1 attempt"), True)
    assert page.get_by_label("Cause").input_value() == "hidden"
    page.get_by_label("Cause").select_option("Job timed out")
    assert status(page) == ("Job timed out", "4 attempts")
    page.get_by_label("Search").fill("ACME/once  build")
    assert status(page)[1] == "1 attempt"
    page.get_by_role("link", name="Clear the filter").click()
    page.get_by_label("Search").fill("timeout")
    assert status(page) == ('"timeout"', "4 attempts")


def test_back_a_reload_and_a_sent_address_keep_the_view(show, hostile, tmp_path):
    page, view = show(hostile), ("acme/hangs, Timed out", "3 attempts")
    page.locator('#where a[href*="cause=timeout&repo=acme/hangs"]').click()
    page.get_by_role("button", name="Run created").click()
    rows = column_of(page, 1)
    assert (status(page), rows) == (view, sorted(rows))
    address = page.url
    page.get_by_label("Repository").select_option("acme/once")
    page.go_back()
    assert (page.url, status(page)) == (address, view)
    for leave_and_return in (page.reload, lambda: (page.goto("about:blank"), page.go_back())):
        leave_and_return()
        assert (status(page), column_of(page, 1), page.get_by_label("Cause").input_value()) == (view, rows, "timeout")
    other = page.context.new_page()
    other.goto(address)
    assert (status(other), column_of(other, 1)) == (view, rows)
    assert 0 <= other.locator("#attempts").bounding_box()["y"] < 844


def test_a_workflow_narrows_the_findings_and_job_times_too(show, shop):
    page = show(shop)
    page.get_by_role("row", name=re.compile("^Main ")).locator('a[href^="#fix"]').click()
    assert page.locator("#fix h2").inner_text() == "What to fix: Main"
    for part in (".finding h3", ".job h3", "#jobs tbody th"):
        assert {text.split()[0] for text in page.locator(f"{part}:visible").all_inner_texts()} == {"Main"}
    page.goto(f"{page.url.partition('#')[0]}#{page.locator('.finding').last.get_attribute('id')}")
    assert 0 <= page.locator(".finding").last.bounding_box()["y"] < 200


def test_a_ranking_is_sorted_by_its_numbers_whatever_their_units(show, shop):
    page = show(shop)
    button, names = page.get_by_role("button", name="Time wasted"), page.locator("#where tbody th")
    button.click()
    assert names.all_inner_texts() == ["Main", "CI", "Deploy"]
    button.press("Enter")
    assert (names.all_inner_texts()[0], page.locator("[aria-sort=ascending]").inner_text()) == ("Deploy", "Time wasted")


def test_the_button_copies_what_git_apply_takes(show, shop, demo):
    page = show(shop, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the patch").first.click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == demo.run("fix", "--kind", "starved_branch").out


def test_it_is_dark_on_a_dark_screen_and_prints_light_on_two_pages_at_most(show, shop):
    page = show(shop, color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(15, 19, 24)"
    page.emulate_media(media="print")
    assert (page.evaluate(background), page.locator(".finding:visible").count()) == ("rgb(255, 255, 255)", 5)
    assert 1 <= len(re.findall(rb"/Type /Page\b", page.pdf())) <= 2
