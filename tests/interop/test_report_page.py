"""The HTML report, used as a person would, in headless Chromium."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from bench import inputs
from support.browser import Page, chromium
from support.netpgo import run, run_json
from support.sampled import NATIVE, Sampled, many_methods, top, with_costs

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
ROW = 18
TAB, ENTER, ESCAPE, RIGHT, DOWN = "\ue004", "\ue007", "\ue00c", "\ue014", "\ue015"  # WebDriver's


@pytest.fixture(name="browser", scope="module")
def headless_chromium() -> Iterator[Any]:
    with chromium() as browser:
        yield browser


def two_threads() -> Sampled:
    """300 ms of the JIT, 100 of thread 1, 100 of thread 2, 300 asleep and 300 paused."""
    app = Sampled()
    app.compile("App::Slow", jit_ms=300)
    app.sample("App::Main", "App::Work", count=60)
    app.sample("App::Main", "App::Copy::void  (int32)", "App::Work", count=30)
    app.sample("App::Main", "App::Copy::void  (int32)", count=10)
    app.sample("App::Other", count=100, thread=2)
    app.sample("System.Threading.Thread::Sleep", count=300, kind=NATIVE, thread=2)
    app.collect(1, 2, pause_ms=300)
    return app


@pytest.fixture
def page(browser: Any, tmp_path: Path) -> Iterator[Page]:
    opened = Page(browser, two_threads().save(tmp_path), tmp_path)
    yield opened
    opened.assert_sound()


def test_the_graphs_zoom_and_describe_and_tables_sort(page: Page) -> None:
    page.point("#flame", 0.4, 2 * ROW + 5).click().perform()
    assert page.find("#flame-status").text == "App.Copy: 20.0%"
    page.point("#flame", 0.1, 2 * ROW + 5).perform()
    assert page.find("#tip").text == "App.Copy(int)\nApp\n40.0 ms (20.0%), 10.0 ms in itself"
    page.point("#timeline", 0.3, 50).perform()
    assert page.find("#tip").text.startswith("App.Slow()\nJIT for a first call: 300.0 ms")
    page.point("#timeline", 0.9, 70).perform()
    assert page.find("#tip").text.startswith("Generation 2\nGC pause: 300.0 ms")
    page.find("#hot th:nth-child(4) button").click()
    assert page.column("hot", 4) == ["50.0%", "50.0%", "45.0%", "20.0%"]


def test_the_notes_are_those_of_the_text_reports(browser: Any, tmp_path: Path) -> None:
    app = Sampled()
    app.sample(0x7000_0000, count=3)
    trace = app.save(tmp_path)
    page = Page(browser, trace, tmp_path)
    notes = [
        note for kind in ("topN", "startup") for note in run_json("report", trace, kind)["notes"]
    ]
    assert page.find("#notes").text.splitlines() == notes and len(notes) == 2
    assert "not recorded" in page.find("#summary").text and "0.00 ms" not in page.find("main").text


def test_a_method_shows_its_callers_and_callees(page: Page) -> None:
    page.find("#hot tr[title='App.Work()'] button").click()
    assert page.rows("callers") == {"App.Main()": "66.7%", "App.Copy(int)": "33.3%"}
    page.find("#callers tr[title='App.Copy(int)'] button").click()
    assert page.rows("callees") == {"App.Work()": "75.0%"}
    assert "25.0% of that in itself" in page.find("#calls-status").text


def test_every_view_follows_the_thread_and_the_time(page: Page) -> None:
    page.choose("threads", "Thread 2")
    assert page.column("hot") == ["App.Other()"] and page.column("compiled") == []
    assert page.tip_at("#flame", 0.9, ROW + 5).startswith("App.Other()")
    page.choose("threads", "All threads")
    page.point("#timeline", 0.2, 30).click_and_hold().move_by_offset(255, 0).release().perform()
    assert re.fullmatch(r"\d+.0 ms to 3[0-5]\d.0 ms", page.find("#timeline-status").text)
    assert page.column("hot") == ["App.Work()", "App.Main()"]
    assert "App.Slow()" not in page.column("compiled")
    assert re.search(r"GC pauses\n0.00 ms", page.find("#summary").text)
    assert page.tip_at("#flame", 0.9, 2 * ROW + 5).startswith("App.Work()")
    page.find("#span").click()
    assert len(page.column("hot")) == 4


def test_with_all_threads_the_table_ranks_waiting_too(page: Page) -> None:
    page.choose("measure", "All threads, also waiting")
    assert page.column("hot")[0] == "[waiting]"
    assert page.rows("hot", 4)["System.Threading.Thread.Sleep()"] == "60.0%"


def deep_and_narrow() -> Sampled:
    app = Sampled()
    app.sample("App::Main", "App::Wide", count=5000)
    app.sample(*(f"App::Deep{i}" for i in range(60)), "App::Needle::void  (int32)")
    app.sample(*(f"App::Tall{i}" for i in range(60)), count=2000)
    return app


def test_search_reaches_every_match_and_takes_a_row_of_top(browser: Any, tmp_path: Path) -> None:
    trace = deep_and_narrow().save(tmp_path)
    page = Page(browser, trace, tmp_path)
    row = next(x for x in run("report", trace, "topN").stdout.splitlines() if "Needle(...)" in x)
    page.find("#search").send_keys(row + ENTER)
    assert page.column("hot") == ["App.Needle(int)"]
    assert page.find("#flame-status").text.startswith("App.Needle: ")
    pane = page.find("#flame-scroll")
    assert 0 <= 61 * ROW - pane.get_property("scrollTop") <= pane.rect["height"] - ROW


def test_back_undoes_a_choice_and_the_controls_agree(page: Page) -> None:
    def shown() -> Any:
        return page.find("#measure").get_property("value"), page.column("hot")[0]

    page.choose("measure", "All threads, also waiting")
    page.browser.get("about:blank")
    page.browser.back()
    assert shown() == ("wall", "[waiting]")
    page.browser.back()
    assert shown() == ("running", "App.Other()")


def test_scrolling_hides_the_tooltip_and_reset_shows_the_root(browser: Any, tmp_path: Path) -> None:
    page = Page(browser, deep_and_narrow().save(tmp_path), tmp_path)
    assert page.tip_at("#flame", 0.9, ROW + 5)
    box = page.find("#flame").rect
    wheel = {"type": "mouseWheel", "x": 600, "y": box["y"] + ROW, "deltaX": 0, "deltaY": 300}
    browser.execute_cdp_cmd("Input.dispatchMouseEvent", wheel)
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert not page.find("#tip").is_displayed()
    page.find("#search").send_keys("Tall59" + ENTER)
    assert page.find("#flame-scroll").get_property("scrollTop") > 0
    page.find("#flame-reset").click()
    assert page.find("#flame-scroll").get_property("scrollTop") == 0


@pytest.mark.parametrize("width", [400, 1280])
def test_a_long_name_keeps_its_method(browser: Any, tmp_path: Path, width: int) -> None:
    app = Sampled()
    app.sample(f"{'Very.Long.Namespace.' * 12}Type::TheMethod::void  ({'int32,' * 30}int32)")
    page = Page(browser, app.save(tmp_path), tmp_path, width=width)
    method, cell = page.find("#hot .method"), page.find("#hot td").rect
    assert method.get_property("scrollWidth") == method.get_property("clientWidth") > 50
    assert method.rect["x"] + method.rect["width"] <= cell["x"] + cell["width"]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_both_graphs_work_by_keyboard_alone(page: Page) -> None:
    def press(*keys: str) -> str:
        page.actions().send_keys(*keys).perform()
        return str(page.browser.switch_to.active_element.get_attribute("id"))

    assert press(TAB * 4) == "timeline"
    press(DOWN, "+")
    assert re.match(r"27\d.0 ms to 82\d.0 ms .* 300.0 ms", page.find("#timeline-status").text)
    assert press(ESCAPE, TAB) == "flame"
    press(DOWN, DOWN, RIGHT, ENTER)
    assert page.find("#calls-title").text == "App.Copy(int)"
    assert page.find("#flame-reset").is_enabled()
    press(ESCAPE)
    assert not page.find("#flame-reset").is_enabled()


def luminance(colour: list[int]) -> float:
    linear = [c / 3294 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour[:3]]
    return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2])


def test_in_dark_mode_a_zoomed_frames_callers_can_be_read(browser: Any, tmp_path: Path) -> None:
    page = Page(browser, two_threads().save(tmp_path), tmp_path, scheme="dark")
    page.point("#flame", 0.4, 2 * ROW + 5).click().perform()
    script = "return [...flame.getContext('2d').getImageData(0, arguments[0], 200, 14).data]"
    values = browser.execute_script(script, ROW + 2)
    assert set(values[3::4]) == {255}
    pixels = [luminance(values[i : i + 4]) + 0.05 for i in range(0, len(values), 4)]
    assert max(pixels) / min(pixels) >= 4.5


def test_a_table_of_25000_methods_holds_one_page(browser: Any, tmp_path: Path) -> None:
    """How long each action takes is for `./dev bench page`."""
    page = Page(browser, many_methods().save(tmp_path), tmp_path)
    for table in ("hot", "compiled"):
        page.find(f"#{table} .pages button:last-child").click()
        assert re.fullmatch(r"21 to 40 of 25,\d\d\d", page.find(f"#{table} .count").text)
    page.find("#search").send_keys("Method24999")
    assert len(page.column("hot")) == len(page.column("compiled")) == 1


def test_allocations_locks_and_exceptions(browser: Any, tmp_path: Path) -> None:
    page = Page(browser, with_costs().save(tmp_path), tmp_path)
    assert page.rows("allocations-subjects")["System.Byte[]"] == "3.0 MB"
    assert page.rows("locks") == {"App.Stuck()": "30.0 ms", "App.Load()": "7.00 ms"}
    assert page.rows("exceptions-sites") == {"App.Load()": "2"}
    assert page.rows("assembly-loads-subjects") == {"Lib": "5.00 ms"}
    page.choose("measure", "Allocated bytes")
    assert page.tip_at("#flame", 0.1, 3 * ROW + 5).endswith("3.0 MB (85.7%), 3.0 MB in itself")
    page.choose("threads", "Thread 2")
    assert page.column("allocations") == [] and len(page.column("locks")) == 2
    page.assert_sound()


def test_the_comparison(browser: Any, tmp_path: Path) -> None:
    before = with_costs().save(tmp_path, "before.nettrace")
    page = Page(browser, two_threads().save(tmp_path), tmp_path, "--baseline", before)
    assert page.rows("hot-changes", 3)["App.Main()"] == "-30.0 ms"
    assert page.rows("jit-changes", 3)["App.Slow()"] == "+300.0 ms"
    assert "before.nettrace" in page.find("#hot-changes h2").text


def test_names_stay_text(browser: Any, tmp_path: Path) -> None:
    app, name = Sampled(), "</script><img src=x onerror=alert(1)>&amp;@SCRIPT@"
    app.sample(f"App::{name}")
    page = Page(browser, app.save(tmp_path, "<b>.nettrace"), tmp_path)
    assert page.column("hot") == [f"App.{name}()"] and page.find("h1").text == "<b>.nettrace"
    assert browser.find_elements("css selector", "img, b") == []
    page.assert_sound()


def test_an_empty_trace_says_what_to_collect(browser: Any, tmp_path: Path) -> None:
    page = Page(browser, Sampled().save(tmp_path), tmp_path)
    assert "no samples" in page.find("#notes").text and not page.find("#flame").is_displayed()
    page.assert_sound()


def test_the_page_of_a_100_mb_trace(browser: Any, tmp_path: Path) -> None:
    page = Page(browser, inputs.compiler(), tmp_path)
    methods = [name for name in page.column("hot") if name != "[native code]"]
    # A label leaves out the namespace, so that its "[under" is never cut.
    assert next(iter(top(inputs.compiler()))).endswith(methods[0].removeprefix("[under "))
    page.find("#search").send_keys("Binder")
    assert re.search(r"[1-9]\d*\.\d% matches", page.find("#flame-status").text)
    page.assert_sound()
