"""Times a server of tests/workloads, which prints its address and ends when /stop is asked for."""

import http.client
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from support.netpgo import Word


def first_response(command: Sequence[Word], path: str, env: Mapping[str, str] = {}) -> float:
    """The seconds from starting the server to the end of its first answer. The command ends in the
    app, which runs in its own folder: ASP.NET Core watches every folder below the current one."""
    words, folder = list(map(str, command)), os.path.dirname(str(command[-1]))
    start = time.perf_counter()
    with subprocess.Popen(
        words, cwd=folder, stdout=subprocess.PIPE, text=True, env={**os.environ, **env}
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
