"""The HTML report, used as a person would, in headless Chromium."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from bench import inputs
from support import peers
from support.netpgo import run
from support.sampled import NATIVE, Sampled, top

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
ROW = 18


@pytest.fixture(name="browser", scope="module")
def headless_chromium() -> Iterator[Any]:
    peers.debian("chromium", "chromium-driver", "python3-selenium", "fonts-dejavu-core")
    importlib.invalidate_caches()
    webdriver = importlib.import_module("selenium.webdriver")
    options = webdriver.ChromeOptions()
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in ("--headless", "--no-sandbox", "--window-size=1280,1400", *offline):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service("/usr/bin/chromedriver")
    with webdriver.Chrome(service=service, options=options) as browser:
        yield browser


class Page:
    def __init__(self, browser: Any, trace: Path, folder: Path) -> None:
        run("report", trace, "html", "-o", folder / "report.html")
        self.browser = browser
        browser.get((folder / "report.html").as_uri())

    def find(self, selector: str) -> Any:
        return self.browser.find_element("css selector", selector)

    def column(self, table: str, number: int = 1) -> list[str]:
        cells = self.browser.find_elements("css selector", f"#{table} td:nth-child({number})")
        return [cell.get_attribute("textContent") for cell in cells]

    def point(self, canvas: str, share: float, y: int) -> Any:
        """Moves the mouse that far across a canvas, and `y` pixels down."""
        actions = importlib.import_module("selenium.webdriver").ActionChains(self.browser)
        box = self.find(canvas).rect
        actions.w3c_actions.pointer_action.move_to_location(
            int(box["x"] + box["width"] * share), int(box["y"] + y)
        )
        return actions

    def assert_sound(self) -> None:
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_page_zooms_searches_and_sorts(browser: Any, tmp_path: Path) -> None:
    app = Sampled()
    app.compile("App::Slow", jit_ms=300)
    app.sample("App::Main", "App::Work", count=75)
    app.sample("App::Main", "App::Copy", "System.Threading.Thread::PollGC", count=25)
    app.sample("System.Threading.Thread::Sleep", count=300, kind=NATIVE, thread=2)
    app.collect(1, 2, pause_ms=300)
    page = Page(browser, app.save(tmp_path), tmp_path)

    page.point("#flame", 0.9, 2 * ROW + 5).click().perform()
    assert page.find("#flame-status").text == "App.Copy: 25.0%"
    page.point("#flame", 0.1, 2 * ROW + 5).perform()
    assert re.match(r"App.Copy\(\)\nApp\n25 samples.*\n.*safe point", page.find("#tip").text)
    page.find("#flame-reset").click()
    page.find("#states option[value=wall]").click()
    page.point("#flame", 0.1, 2 * ROW + 5).perform()
    assert page.find("#tip").text.startswith("[waiting]\n300 samples (75.0%)")
    page.find("#states option[value=running]").click()

    page.point("#timeline", 0.2, 30).perform()
    assert page.find("#tip").text.startswith("App.Slow()\nJIT for a first call: 300.0 ms")
    page.point("#timeline", 0.9, 50).perform()
    assert page.find("#tip").text.startswith("Generation 2\nGC pause: 300.0 ms")
    page.point("#timeline", 0.3, 30).click_and_hold().move_by_offset(200, 0).release().perform()
    assert re.fullmatch(r"2\d\d.\d ms to [34]\d\d.\d ms", page.find("#timeline-status").text)

    assert page.column("hot")[:2] == ["App.Work()", "* App.Copy()"]
    page.find("#hot th:nth-child(4) button").click()
    assert page.column("hot", 4)[:3] == ["100.0%", "75.0%", "25.0%"]
    page.find("#search").send_keys("wORK")
    assert page.column("hot") == page.column("compiled") == ["App.Work()"]
    assert "75.0% of samples match" in page.find("#flame-status").text
    page.assert_sound()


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
    assert page.column("hot")[0].removeprefix("* ") == next(iter(top(inputs.compiler())))
    page.find("#search").send_keys("Binder")
    assert re.search(r"[1-9]\d*\.\d% of samples match", page.find("#flame-status").text)
    page.assert_sound()
