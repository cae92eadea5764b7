import html
import json
import os
import re
import shutil
import subprocess

import pytest

from ci_history.times import DAY, HOUR
from tests.builders import passed, run, timed_out
from tests.site import NOW

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NAME = '"><img src=x onerror=alert(1)><script>alert(1)</script>' + "long" * 30

# The report forbids scripts, so it is measured from a page that frames it at a phone's width.
FRAME = """<iframe style="width: 360px" srcdoc="{}" onload="
  const page = this.contentDocument;
  document.body.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: this.contentWindow.getComputedStyle(page.body).backgroundColor,
    foreign: page.querySelectorAll('script, img, link, iframe').length,
    bars: [...page.querySelectorAll('.days > rect')].filter(bar => bar.getBoundingClientRect().height > 1).length,
    marks: page.querySelectorAll('.green, .cross').length,
    finding: page.querySelector('h3').textContent,
  }})"></iframe>"""


@pytest.fixture
def page(site):
    passes = [run(passed(NOW - 3 * DAY + n * HOUR, name=NAME)) for n in range(10)]
    site.host(*passes, *(run(timed_out(NOW - days * DAY, name=NAME)) for days in (1, 2)))
    site.sync()
    return site.run("report", "--format", "html").out


def test_the_page_refers_only_to_the_runs(page):
    addresses = re.findall(r'(?:href|src)="([^"]*)"', page)
    assert len(addresses) == 14
    assert all(address.startswith("https://github.example/acme/app/actions/runs/") for address in addresses)


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize(("scheme", "background"), [(1, "rgb(255, 255, 255)"), (0, "rgb(18, 22, 28)")])
def test_in_a_browser_at_a_phones_width(page, tmp_path, scheme, background):
    frame = tmp_path / "frame.html"
    frame.write_text(FRAME.format(html.escape(page)), "utf-8")
    flags = "headless disable-gpu no-first-run disable-background-networking disable-component-update dump-dom"
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command += [f"--user-data-dir={tmp_path / 'profile'}", f"--blink-settings=preferredColorScheme={scheme}"]
    environment = os.environ | {"PATH": os.defpath}
    dom = subprocess.run(
        [*command, frame.as_uri()], env=environment, capture_output=True, encoding="utf-8", timeout=120
    )
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom.stdout, re.DOTALL)[1]))
    expected = {"overflow": 0, "background": background, "foreign": 0, "bars": 2, "marks": 12}
    assert seen == expected | {"finding": f"1. CI / {NAME} hangs"}
