"""Times a server of tests/workloads, which prints its address and ends when /stop is asked for."""

import http.client
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from support.netpgo import Word


def first_response(command: Sequence[Word], path: str, env: Mapping[str, str] = {}) -> float:
    """The seconds from starting the server to the end of its first answer."""
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, env={**os.environ, **env}
    ) as server:
        assert server.stdout
        client = http.client.HTTPConnection(urlsplit(server.stdout.readline().strip()).netloc)
        client.request("GET", path)
        answer = client.getresponse().read()
        elapsed = time.perf_counter() - start
        client.request("GET", "/stop")
        client.getresponse().read()
        client.close()
    assert b"tea" in answer
    return elapsed
