"""What an app writes through EventSource, beside what `sql` returns."""

import json
from pathlib import Path

import pytest

from support import peers, workloads
from support.sampled import query

PROVIDERS = ("Anonymous", "Manifest", "SelfDescribing")


def is_undescribed(provider: str, name: str) -> bool:
    """The runtime writes no field list for these, or for SelfDescribing's Bytes no bytes."""
    if provider == "Anonymous":
        types = ("TimeSpan", "DateTimeOffset", "Nullable")
        return name.endswith(("Array", "List")) or name.startswith(types)
    return "Bytes" in name


@pytest.mark.parametrize("runtime", ["8", "10", "11"])
def test_sql_gives_the_values_that_the_app_wrote(tmp_path: Path, runtime: str) -> None:
    trace = tmp_path / "app.nettrace"
    providers = ",".join(f"{name}:0xFFFFFFFFFFFFFFFF:5" for name in PROVIDERS)
    settings = workloads.recording_settings(trace, providers, rundown=False)
    app = workloads.build("payloads", runtime="8")
    written = list(
        map(json.loads, workloads.run(peers.host(runtime), app, env=settings).splitlines())
    )
    sql = f"SELECT name, payload FROM events WHERE provider IN {PROVIDERS} ORDER BY time_ns"
    found = query(trace, sql)
    assert len(found) == len(written) > 250
    for event, (name, text) in zip(written, found):
        payload, fields = json.loads(text), event["fields"]
        assert name == event["name"]
        if is_undescribed(event["provider"], name):
            assert list(payload) == ["RawBytes"], event
        elif name == "Shape":  # the field list has no name for a parameter that is an object
            assert payload == {**fields["line"], "after": fields["after"]}
        else:
            assert payload == fields, event
