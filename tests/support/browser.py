"""The HTML report in headless Chromium."""

import importlib
from pathlib import Path
from typing import Any

from support import peers
from support.netpgo import Word, run


def chromium() -> Any:
    peers.debian("chromium", "chromium-driver", "python3-selenium", "fonts-dejavu-core")
    importlib.invalidate_caches()
    webdriver = importlib.import_module("selenium.webdriver")
    options = webdriver.ChromeOptions()
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in ("--headless", "--no-sandbox", "--window-size=1280,1400", *offline):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service("/usr/bin/chromedriver")
    return webdriver.Chrome(service=service, options=options)


class Page:
    def __init__(
        self,
        browser: Any,
        trace: Path,
        folder: Path,
        *flags: Word,
        width: int = 1280,
        scheme: str = "light",
    ) -> None:
        run("report", trace, "html", "-o", folder / "report.html", *flags)
        self.browser = browser
        screen = {"width": width, "height": 1200, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get((folder / "report.html").as_uri())

    def find(self, selector: str) -> Any:
        return self.browser.find_element("css selector", selector)

    def column(self, table: str, number: int = 1) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((td) => td.textContent)"
        return list(self.browser.execute_script(script, f"#{table} td:nth-child({number})"))

    def rows(self, table: str, number: int = 2) -> dict[str, str]:
        """One column, by the first."""
        return dict(zip(self.column(table), self.column(table, number)))

    def choose(self, control: str, text: str) -> None:
        self.find(f"#{control}").find_element("xpath", f".//option[. = '{text}']").click()

    def actions(self) -> Any:
        return importlib.import_module("selenium.webdriver").ActionChains(self.browser, duration=0)

    def point(self, canvas: str, share: float, y: int) -> Any:
        """Moves the mouse that far across a canvas, and `y` pixels down."""
        actions, box = self.actions(), self.find(canvas).rect
        actions.w3c_actions.pointer_action.move_to_location(
            int(box["x"] + box["width"] * share), int(box["y"] + y)
        )
        return actions

    def tip_at(self, canvas: str, share: float, y: int) -> str:
        self.point(canvas, share, y).perform()
        return str(self.find("#tip").text)

    def assert_sound(self) -> None:
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script("return performance.getEntriesByType('resource')") == []
