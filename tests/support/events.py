"""A trace's events, and a store's rows, as netpgo reads them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from support.netpgo import BUILD, run, run_json


def events(trace: Path) -> list[Any]:
    lines = run(trace, program=BUILD / "tests/tools/print_events").stdout
    return [json.loads(line) for line in lines.split("\n")[:-1]]


def event_counts(trace: Path, *flags: str, key: str = "count") -> dict[str, int]:
    """By event name, over all providers."""
    counts: dict[str, int] = {}
    for provider in run_json("info", trace, *flags)["traces"][0]["providers"]:
        for event in provider["events"]:
            counts[event["name"]] = counts.get(event["name"], 0) + event[key]
    return counts


def rows(store: Path, query: str) -> list[Any]:
    with closing(sqlite3.connect(store)) as database:
        return database.execute(query).fetchall()
