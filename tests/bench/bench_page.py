"""How long the page of 25,000 methods takes to answer, up to the end of its layout."""

import tempfile
from pathlib import Path

from bench import inputs
from support.browser import Page, chromium
from support.sampled import many_methods

TYPE = "search.value = '%s'; search.oninput()"
PICK = "byId('%s').selectedIndex = %d; byId('%s').onchange()"
ACTIONS = {
    "search": TYPE % "e",
    "next match": "byId('next-match').click()",
    "clear the search": TYPE % "",
    "sort by name": "document.querySelector('#hot th button').click()",
    "next page": "document.querySelector('#hot .pages button:last-child').click()",
    "pick a method": "document.querySelector('#hot td button').click()",
    "pick a thread": PICK % ("threads", 1, "threads"),
    "all threads": PICK % ("threads", 0, "threads"),
    "choose a time": "choose({from: runs[0].duration / 10, to: runs[0].duration})",
    "another measure": PICK % ("measure", 1, "measure"),
    "reset the time": "byId('span').click()",
}
TIMED = "const t = performance.now(); %s; document.body.offsetHeight; return performance.now() - t"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for trace in (many_methods().save(Path(scratch)), inputs.compiler()):
            Page(browser, trace, Path(scratch))
            print(f"\nThe page of {trace.name}")
            for name, script in ACTIONS.items():
                print(f"  {name:20}{browser.execute_script(TIMED % script):8.0f} ms")
