import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from clintemp.view.page import render_frame, render_page
from tests.view.histories import MARKUP, History, long, short, with_markup, without_text


def names(page, within="#rows"):
    return page.locator(f"{within} .name").all_text_contents()


def row(page, name):
    return page.locator(".label, .chip", has_text=name)


def days_in_view(page):
    return [
        datetime.fromisoformat(end)
        for end in page.evaluate("document.querySelector('#plot').layout.xaxis.range")
    ]


def place(page, time, target):
    """The pixel at this time on the axis, level with the target."""
    (first, last), plot, box = days_in_view(page), page.locator("#plot").bounding_box(), target.bounding_box()
    share = (datetime.fromisoformat(time) - first) / (last - first)
    return plot["x"] + share * plot["width"], box["y"] + box["height"] * 0.6


def marks(page, style, name):
    """The days of the points drawn in this style on this row."""
    lines = page.locator("#rows > *").all_text_contents()
    at = next(at for at, line in enumerate(lines) if line.startswith(name))
    traces = page.evaluate("document.querySelector('#plot').data.map(({meta, x, y}) => ({meta, x, y}))")
    points = [
        point
        for trace in traces
        if trace["meta"] == style
        for point in zip(trace["x"], trace["y"], strict=True)
    ]
    return sorted({x[:10] for x, y in points if x and at < y < at + 1})


def test_lanes_ranges_open_ends_and_conflicts(show):
    page = show(short())
    assert names(page) == [
        *("Hypertension", "Myocardial infarction", "Appendectomy", "Stent"),
        *("Metformin", "Electrocardiogram", "Blood pressure"),
    ]
    assert names(page, "#undated") == ["Measles", "Mumps", "Rubella"]
    assert marks(page, "day", "Stent") == ["2021-06-14"]
    assert marks(page, "range", "Metformin") == ["2020-03-01", "2020-06-01"]
    assert marks(page, "held", "Metformin") == ["2020-05-31", "2021-01-01"]
    assert marks(page, "ended", "Metformin") == ["2021-03-31"]
    assert marks(page, "openStart", "Hypertension") and marks(page, "openEnd", "Hypertension")
    assert not marks(page, "day", "Hypertension")
    assert marks(page, "conflict", "Metformin") and not marks(page, "conflict", "Stent")
    expect(row(page, "Metformin").get_by_role("img", name="conflict")).to_be_visible()
    page.get_by_text("« 1998").click()
    expect(page.locator("#details h2")).to_have_text("Appendectomy")


def test_a_click_on_a_mark_shows_the_evidence(show):
    page = show(short())
    page.mouse.click(*place(page, "2021-06-12 12:00", row(page, "Myocardial infarction")))
    card = page.locator("article")
    expect(card.locator("h4")).to_contain_text("2021-06-20 · discharge summary")
    for style, words in (("mention", "heart attack"), ("time", "6/12"), ("linked", "stent")):
        expect(card.locator(f"mark.{style}")).to_have_text(words)
    expect(card.locator("li")).to_have_text(["During “6/12” (2021-06-12)", "Before “stent”"])
    expect(card).not_to_contain_text("Known HTN")
    card.get_by_text("Show the whole note").click()
    expect(card).to_contain_text("Known HTN")
    page.locator("#began-later").get_by_text("Stent").click()
    expect(page.locator("#details h2")).to_have_text("Stent")
    row(page, "Hypertension").click()
    expect(page.locator("article .mention")).to_have_text(["hypertension", "HTN"])


def test_before_and_after_agree_with_the_library(show):
    timeline = short()
    page, entries = show(timeline), timeline.entries.to_pylist()
    for entry in (entry for entry in entries if entry["concept"] != "electrocardiogram"):
        row(page, entry["concept"]).click()
        for section, order in (("#began-earlier", "before"), ("#began-later", "after")):
            if (more := page.locator(f"{section} .more")).is_visible():
                more.click()
            shown = page.locator(f"{section} .neighbour > span").all_text_contents()
            known = [other["concept"] for other in entries if timeline.relate(other, entry).order == order]
            assert sorted(name.lower().removesuffix(" (order stated)") for name in shown) == sorted(known)


def test_search_filters_and_the_switch(show):
    page = show(short())
    page.fill("#search", "HEART att")
    assert names(page, "main") == ["Myocardial infarction"]
    page.fill("#search", "fever")
    assert names(page, "main") == []
    expect(page.get_by_role("status")).to_have_text("Found: 0. Not affirmed and hidden: 1")
    page.fill("#search", "")
    page.get_by_role("switch").check()
    expect(row(page, "Cancer")).to_contain_text("relative's")
    row(page, "Fever").click()
    expect(page.locator("#details h2")).to_have_text("Fever (denied)")
    expect(page.locator("article .cue")).to_have_text("Denies")
    page.get_by_role("switch").uncheck()
    page.select_option("#lane", "problem")
    page.check("#stated")
    assert names(page, "main") == ["Myocardial infarction"]
    page.select_option("#lane", "")
    page.check("#conflicts")
    assert names(page, "main") == ["Metformin"]


def test_zoom_by_drag_stay_and_button(show):
    page = show(short())
    start, end = (place(page, day, row(page, "Metformin")) for day in ("2020-04-15", "2020-10-15"))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()
    assert [f"{day:%Y-%m}" for day in days_in_view(page)] == ["2020-04", "2020-10"]
    expect(page.locator("#axis")).to_contain_text("Jul 2020")
    expect(page.locator("#details")).to_be_empty()
    page.click("#fit-all")
    assert days_in_view(page)[0].year < 1998
    page.click("#fit-notes")
    page.mouse.click(*place(page, "2021-06-16", page.locator("#axis")))
    assert [f"{day:%Y-%m}" for day in days_in_view(page)] == ["2021-06", "2021-06"]
    band = page.locator("#axis .js-fill").bounding_box()
    assert band["x"] == pytest.approx(place(page, "2021-06-12", page.locator("#axis"))[0], abs=3)
    page.check("#in-view")
    assert names(page, "main") == ["Myocardial infarction", "Stent", "Electrocardiogram"]


def test_the_keyboard_alone(show):
    page = show(short())

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("/", "e", "c", "g")
    assert names(page) == ["Electrocardiogram"]
    press(*["Backspace"] * 3, *["Tab"] * 12)
    expect(row(page, "Hypertension")).to_be_focused()
    press("End", "ArrowUp", "ArrowRight")
    expect(page.locator("#details dd").first).to_have_text("2020-01-10")
    press("ArrowRight", "Enter")
    expect(page.locator("#details dd").first).to_have_text("2021-06-15")
    expect(page.locator("#panel")).to_be_focused()
    press("Escape")
    expect(row(page, "Electrocardiogram")).to_be_focused()
    first, last = days_in_view(page)
    press("+", "]")
    nearer = days_in_view(page)
    assert (nearer[1] - nearer[0]) / (last - first) == pytest.approx(0.5)
    assert nearer[0] - first > last - nearer[1]
    press("0", "Tab", "Enter")
    assert days_in_view(page) == [first, last]
    expect(page.locator("#details h2")).to_have_text("Measles")


def test_markup_stays_text(show):
    page = show(with_markup())
    page.locator(".label").click()
    page.mouse.move(*place(page, "2020-01-10 12:00", page.locator(".label")))
    for selector in ("h1", ".label", "#details h2", "article h4", "article .mention", "#tip"):
        expect(page.locator(selector)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None


def test_the_policy_stops_any_load(browser):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    load = """url => Promise.allSettled([
        fetch(url + "/fetch", {mode: "no-cors"}),
        Object.assign(new Image(), {src: url + "/image"}).decode(),
    ])"""
    with HTTPServer(("127.0.0.1", 0), Recorder) as server, browser.new_page() as page:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        page.goto(url)
        page.evaluate(load, f"{url}/without")
        page.set_content(render_page(short()))
        page.evaluate(load, f"{url}/with")
        server.shutdown()
    assert sorted(path for path in asked if "with" in path) == ["/without/fetch", "/without/image"]


def test_a_run_without_text_shows_phrases(show):
    page = show(without_text())
    row(page, "Myocardial infarction").click()
    expect(page.locator("article blockquote")).to_have_text("heart attack")
    expect(page.locator("article")).to_contain_text("kept no note text")


@pytest.mark.parametrize("bounds", [None, "- - - -", "0001-01-01 9999-12-31 - -", "2020-01-01 - - -"])
def test_histories_with_little_to_draw(show, bounds):
    history = History()
    history.note(None, "rash")
    if bounds:
        history.entry("rash", bounds)
    page = show(history.timeline())
    for key in "-[]++0":
        page.keyboard.press(key)
    assert names(page, "main") == ["Rash"] * bool(bounds)
    if bounds:
        row(page, "Rash").click()
        expect(page.locator("article h4")).to_contain_text("No date")


def test_a_long_history_draws_few_rows_and_reaches_all(show):
    timeline = long()
    page = show(timeline)
    expect(page.get_by_role("status")).to_have_text("Found: 5,000")
    first = names(page)
    assert len(first) < 60
    page.locator("#rows .more").first.click()
    assert len(names(page)) == len(first) + 50
    expect(page.locator(".label:focus")).to_have_count(1)
    rare = next(
        name for name in timeline.entries["concept"].to_pylist() if name.capitalize() not in names(page)
    )
    page.fill("#search", rare)
    row(page, rare).click()
    page.fill("#search", "")
    expect(page.locator("[aria-current]")).to_contain_text(rare.capitalize())


def test_a_timeline_works_in_a_notebooks_frame_that_loads_hidden(tab):
    tab.goto("about:blank")
    tab.set_content(f"<div hidden>{render_frame(short())}</div>")
    tab.evaluate("document.querySelector('div').hidden = false")
    frame = tab.frame_locator("iframe")
    row(frame, "Stent").click()
    expect(frame.locator("article .mention")).to_have_text("stent")
    assert frame.locator("#axis svg").first.bounding_box()["width"] > 500


def test_what_began_by_a_stated_day_is_on_the_axis(show):
    history = History()
    history.note("2021-06-20", "Admitted on 6/14 with pneumonia.\nHad measles.")
    history.entry("pneumonia", "- 2021-06-14 - -")
    history.entry("measles", "- 2021-06-20 - -", date_basis="note_date")
    page = show(history.timeline())
    assert (names(page), names(page, "#undated")) == (["Pneumonia"], ["Measles"])
    assert marks(page, "ended", "Pneumonia") == ["2021-06-14"]
