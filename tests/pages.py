"""Makes HTML reports, and reads them without a browser."""

import html
import re
from urllib.parse import parse_qsl

from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, failed, passed, replaced, rerun, run, timed_out
from tests.site import NOW

HOSTILE = '"><img src=x onerror=alert(1)></script><script>alert(1)</script>' + "long" * 30


def page_of(site, *options):
    return site.run("report", "--format", "html", *options).out


def markup_of(page, section=None):
    """Gives the body, or the section with that id."""
    start = page.index(f'<section id="{section}"' if section else "<body>")
    return page[start : page.index("</section>", start) if section else None]


def text_of(page, section=None):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup_of(page, section))).split())


def listed(page):
    """Maps each listed attempt's link to its tags."""
    if 'id="attempts"' not in page:
        return {}
    rows = re.findall(r'<tr data-tags="([^"]*)"><th scope="row"><a href="([^"]*)"', markup_of(page, "attempts"))
    return {url: set(tags.split()) for tags, url in rows}


def links_to_runs(page, section=None):
    """Gives the text of each link into the list, and the attempts that it selects."""
    rows = listed(page)
    for query, text in re.findall(r'<a href="#attempts\?([^"]+)">([^<]*)<', markup_of(page, section)):
        wanted = {tag for _, tag in parse_qsl(html.unescape(query))}
        yield html.unescape(text), [url for url, tags in rows.items() if wanted <= tags]


def miscounted(page):
    """Gives the links whose own number is not that of the attempts that they select."""
    return [text for text, urls in links_to_runs(page) if str(len(urls)) not in re.findall(r"\d+", text)]


def several_repositories(site, name="e2e"):
    """The busiest has only routine cancels, so it is not the worst. One has no runs."""
    pushes = [run(replaced(YESTERDAY + n * 190), branch="topic") for n in range(8)]
    site.host(*pushes, run(passed(YESTERDAY + 8 * 190), branch="topic"), name="acme/busy")
    passes = [run(passed(NOW - 5 * DAY + n * HOUR, name=name), workflow=name, branch=name) for n in range(10)]
    hangs = [run(timed_out(NOW - 3 * DAY + n * HOUR, name=name), workflow=name, branch=name) for n in range(3)]
    rerun(hangs[0], passed(NOW - 3 * DAY + HOUR // 2, name=name))
    site.host(*passes, *hangs, run(failed(YESTERDAY), workflow="Lint"), name="acme/hangs")
    site.host(run(timed_out(YESTERDAY)), name="acme/once")
    site.host(name="acme/quiet")
    site.run("sync", "--repo", "acme/busy,acme/hangs,acme/once,acme/quiet")
