"""Takes the manual's picture of example patient p1: python -m tests.browser.picture RUN FILE.png"""

import sys

import clintemp
from clintemp.view.page import render_page
from tests.browser.chromium import WINDOW, chromium

if __name__ == "__main__":
    run, picture = sys.argv[1:]
    with chromium() as browser:
        page = browser.new_page(viewport=WINDOW)
        page.set_content(render_page(clintemp.open_run(run).timeline("p1")))
        page.locator(".label", has_text="infarction").first.click()
        hidden = page.locator("#scroller").evaluate("box => box.scrollHeight - box.clientHeight")
        page.set_viewport_size({**WINDOW, "height": WINDOW["height"] + hidden})
        page.screenshot(path=picture)
