"""CPU time of the timeline page with 5,000 entries, in Chromium: python -m benchmarks.speed.viewer"""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page

from clintemp.view.page import write_page
from tests.browser.chromium import WINDOW, chromium
from tests.view.histories import long

_REPEATS = 3


def _measure(page: Page, file: Path, seconds: dict[str, list[float]]) -> None:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    steps: dict[str, Callable[[], object]] = {
        "Open": lambda: page.goto(file.as_uri()),
        "Select an entry": lambda: page.locator(".label").first.click(),
        "Zoom": lambda: page.click("#zoom-in"),
        "Search": lambda: page.fill("#search", "concept 0"),
    }
    for name, step in steps.items():
        before = spent()
        step()
        seconds[name].append(spent() - before)


def main() -> None:
    timeline, seconds = long(), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "page.html")
        for _ in range(_REPEATS):
            before = time.process_time()
            write_page(timeline, file)
            seconds["Write"].append(time.process_time() - before)
            with browser.new_page(viewport=WINDOW) as page:
                _measure(page, file, seconds)
        print(f"Size: {file.stat().st_size / 1e6:.1f} MB")
    for name, values in seconds.items():
        print(f"{name}: {statistics.median(values):.2f} s")


if __name__ == "__main__":
    main()
