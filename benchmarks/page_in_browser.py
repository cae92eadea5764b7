"""Measures how soon a page can be used: `python benchmarks/page_in_browser.py FILE`. Needs `chromium` on the path."""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright
from run import REPEATS, show

# The second frame begins only when the first has been painted.
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"


def milliseconds(browser, url):
    """Gives the time to open the page, and then the time to sort its list."""
    page = browser.new_page()
    page.goto(url)
    opened = page.evaluate(PAINTED)
    began = page.evaluate("const now = performance.now(); document.querySelector('th + th button').click(); now")
    sorted_at = page.evaluate(PAINTED)
    page.close()
    return opened, sorted_at - began


def main(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        opening, sorting = zip(*(milliseconds(browser, path.resolve().as_uri()) for _ in range(REPEATS)), strict=True)
    show("Opening the page", f"{median(opening) / 1000:.2f} s", f"{path.stat().st_size / 1e6:.2f} MB")
    show("Sorting its list", f"{median(sorting) / 1000:.2f} s", "")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
