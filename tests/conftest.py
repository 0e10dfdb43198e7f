"""Which tests run, and what a missing peer means."""

import os
import signal
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from support import hosts, netpgo, peers
from support.host_skips import SKIPS
from support.sandbox import Sandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--full", action="store_true", help="add the heavy peers and long runs")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    def wanted(item: pytest.Item) -> bool:
        if item.get_closest_marker("full") and not config.getoption("--full"):
            return False
        return not (netpgo.SANITIZED and item.get_closest_marker("unsanitized"))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)
    for reason, patterns in SKIPS.get(netpgo.HOST or "", {}).items():
        for item in items:
            if any(pattern in item.nodeid for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason))


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    """A peer that cannot be installed skips its tests by name, but in CI it fails them."""
    report = (yield).get_result()
    missing = call.excinfo and call.excinfo.errisinstance(peers.Unavailable)
    if call.excinfo and missing and os.environ.get("CI") != "true":
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, str(call.excinfo.value))


@pytest.fixture(scope="session", autouse=True)
def program_of_another_host() -> None:
    if netpgo.HOST:
        hosts.write_starter(netpgo.PROGRAM, next((hosts.RELEASE / netpgo.HOST).glob("netpgo*")))
    if netpgo.ON_WINDOWS:
        hosts.pipe_bridge()  # which also keeps Wine's services running


@pytest.fixture(scope="session", autouse=True)
def children_that_hear_signals() -> None:
    """nohup and a script's & leave these ignored. Children inherit that, but not a handler."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def sandbox() -> Iterator[Sandbox]:
    with Sandbox() as own:
        yield own
