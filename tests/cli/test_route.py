"""route, and collect's own ways to a device, between stand-ins on loopback."""

import json
import os
import random
import re
import signal
import socket
import stat
import struct

import pytest

from support import netpgo, stand_ins
from support.sandbox import Running, Sandbox, free_port, is_running, wait_until
from support.stand_ins import RESUME, AdbServer, Runtime, Usbmuxd, connect, receive, receive_rest

ANY_PORT = "127.0.0.1:0"


def collect_whole(sandbox: Sandbox, runtime: Runtime, *flags: str | int) -> None:
    sandbox.run("collect", *flags, "--duration", "1ms", "-o", "t.nettrace")
    assert (sandbox / "t.nettrace").read_bytes() == runtime.trace


def bridge(sandbox: Sandbox) -> tuple[Running, socket.socket]:
    """A router at the socket "tools", and the server that it connects to for each tool."""
    server = sandbox.enter_context(stand_ins.listen(0))
    address = f"127.0.0.1:{server.getsockname()[1]}"
    return sandbox.router("server-client", "-ipcs", "tools", "-tcpc", address)[0], server


@pytest.mark.parametrize(
    "words, said",
    [
        ("sideways", "unknown mode"),
        ("server-server", "needs --tcp-server"),
        ("client-server -tcps :0", "needs --ipc-client"),
        ("server-server -tcps :0 -tcpc :1", "--tcp-client does not apply"),
        ("server-server -tcps :65536", "not HOST:PORT"),
        ("server-server -tcps :0 -fp iOS", "cannot connect out"),
        ("server-server -tcps :0 --device x", "on a cable"),
        ("server-server -tcps :0 -bsig SIGKILL", "not 'SIGKILL'"),
        ("server-server -tcps :0 --allow-origin *", "does not apply"),
        ("server-websocket -ws wss://127.0.0.1:0/", "TLS is not supported"),
        ("server-websocket -ws ws://127.0.0.1:0/ -fp Android", "cannot be forwarded"),
    ],
)
def test_a_wrong_call_is_refused(sandbox: Sandbox, words: str, said: str) -> None:
    assert said in sandbox.run("route", *words.split(), status=2).stderr


def test_it_is_found_by_pid_under_dsrouters_name(sandbox: Sandbox) -> None:
    os.symlink(netpgo.PROGRAM, sandbox / "dotnet-dsrouter")
    router = sandbox.start(sandbox / "dotnet-dsrouter", "android-emu", "-tcps", ANY_PORT, "-i")
    port = int(router.wait_for(r"-p:DiagnosticAddress=10.0.2.2 -p:DiagnosticPort=(\d+) ")[1])
    router.wait_for(f"netpgo collect -p {router.pid}")
    path = sandbox.socket_of(router.pid)
    assert re.fullmatch(rf"dotnet-diagnostic-dsrouter-{router.pid}-\d+-socket", path.name)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    listed = json.loads(sandbox.run("ps", "--json").stdout)
    assert [(each["pid"], each["router"]) for each in listed] == [(router.pid, True)]
    collect_whole(sandbox, Runtime().connects(sandbox, port), "-p", router.pid)
    router.tell("Q")
    router.finish()
    assert not list(sandbox.folder.glob("*-socket"))


def test_a_taken_port_is_status_1_and_two_routers_can_run(sandbox: Sandbox) -> None:
    first, port = sandbox.router("server-server", "-tcps", ANY_PORT)
    said = sandbox.run("route", "server-server", "-tcps", f":{port}", status=1).stderr
    assert f"127.0.0.1:{port}: cannot listen: the port is taken" in said
    second, other_port = sandbox.router("server-server", "-tcps", ANY_PORT)
    for router, at, events in (first, port, 10), (second, other_port, 20):
        runtime = Runtime(trace=stand_ins.small_trace(events)).connects(sandbox, at)
        collect_whole(sandbox, runtime, "-p", router.pid)


def test_many_routes_at_once_with_half_closes(sandbox: Sandbox) -> None:
    router, server = bridge(sandbox)
    idle = router.descriptors()

    def answer_backwards(link: socket.socket) -> None:
        with link:
            link.sendall(receive_rest(link)[::-1])

    stand_ins.serve(server, answer_backwards)
    sandbox.callback(stand_ins.hang_up, server)
    seeded = random.Random(1)
    sent = [seeded.randbytes(seeded.randrange(1, 1 << seeded.randrange(1, 22))) for _ in range(60)]
    tools = [connect(sandbox / "tools") for _ in sent]
    for tool, data in zip(tools, sent):
        tool.sendall(data)
        tool.shutdown(socket.SHUT_WR)
    for tool, data in reversed(list(zip(tools, sent))):
        with tool:
            assert receive_rest(tool) == data[::-1]
    wait_until(lambda: router.descriptors() == idle)
    router.interrupt()


def test_a_tool_that_does_not_read_holds_back_only_its_own_runtime(sandbox: Sandbox) -> None:
    router, server = bridge(sandbox)
    before, sent = router.resident_kib(), 0
    with connect(sandbox / "tools") as stuck, server.accept()[0] as runtime:
        runtime.settimeout(0.3)
        with pytest.raises(TimeoutError):
            while sent < 1 << 28:
                sent += runtime.send(bytes(1 << 20))
        assert netpgo.SANITIZED or router.resident_kib() - before < 2048
        with connect(sandbox / "tools") as tool, server.accept()[0] as other:
            other.sendall(b"hello")
            assert receive(tool, 5) == b"hello"
        runtime.close()
        assert len(receive_rest(stuck)) == sent
    router.interrupt()


@pytest.mark.parametrize("mode", ["server-server", "client-server"])
def test_200_restarts_leave_nothing_behind(sandbox: Sandbox, mode: str) -> None:
    tool_listens = mode == "client-server"
    tools = sandbox.enter_context(stand_ins.listen(sandbox / "tools")) if tool_listens else None
    flag = "-ipcc" if tool_listens else "-ipcs"
    router, port = sandbox.router(mode, flag, "tools", "-tcps", ANY_PORT)
    idle, settled = router.descriptors(), 0
    for pid in range(1, 221):
        with connect(port) as app:
            app.sendall(stand_ins.advertisement(pid))
            with tools.accept()[0] if tools else connect(sandbox / "tools") as tool:
                assert not tools or receive(tool, 34) == stand_ins.advertisement(pid)
                tool.sendall(b"start")
                assert receive(app, 5) == b"start"
                app.sendall(bytes(30_000))
                assert receive(tool, 30_000)
                if pid % 2:  # as a killed app's connection ends
                    app.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                app.close()
                assert receive_rest(tool) == b""
        settled = router.resident_kib() if pid == 20 else settled
    wait_until(lambda: router.descriptors() == idle)
    assert netpgo.SANITIZED or router.resident_kib() - settled <= 128
    router.interrupt()


def test_the_newest_app_is_traced_and_others_are_resumed(sandbox: Sandbox) -> None:
    router, port = sandbox.router("server-server", "-tcps", ANY_PORT, "-v", "debug")
    apps = []
    for pid in 1, 2, 3:
        apps.append(Runtime(pid=pid).connects(sandbox, port))
        router.wait_for(f"Process {pid} connected")
    apps[2].kill()
    router.wait_for("Process 3 has gone")
    collector = sandbox.netpgo("collect", "-p", router.pid)
    apps[1].wait_for(RESUME)
    late = Runtime(pid=4).connects(sandbox, port)
    for bystander in apps[0], late:
        bystander.wait_for(RESUME)
    collector.interrupt()
    assert apps[0].commands == late.commands == [RESUME]


def test_a_command_whose_tool_has_left_never_reaches_the_next_app(sandbox: Sandbox) -> None:
    router, port = sandbox.router("server-server", "-tcps", ANY_PORT, "-v", "debug")
    with connect(sandbox.socket_of(router.pid)) as tool:
        tool.sendall(stand_ins.message(RESUME))
    router.wait_for("Route 1: closed")
    runtime = Runtime().connects(sandbox, port)
    collect_whole(sandbox, runtime, "-p", router.pid)
    assert runtime.commands.count(RESUME) == 1


def test_a_router_stopped_mid_trace_gives_status_3(sandbox: Sandbox) -> None:
    router, port = sandbox.router("server-server", "-tcps", ANY_PORT)
    Runtime().connects(sandbox, port)
    collector = sandbox.netpgo("collect", "-p", router.pid, "-o", "t.nettrace")
    collector.wait_for("Recording")
    router.interrupt()
    assert "router was lost" in collector.finish(3)
    assert (sandbox / "t.nettrace").stat().st_size


def test_client_client_follows_a_restarted_app(sandbox: Sandbox) -> None:
    port = free_port()
    router, _ = sandbox.router("client-client", "-ipcc", "tool", "-tcpc", f":{port}")
    for pid in 11, 12:
        collector = sandbox.netpgo("collect", "--dport", "tool", "-v", "--duration", "1ms")
        router.wait_for("cannot connect")
        runtime = Runtime(pid=pid)
        runtime.listens(sandbox, port)
        assert f"Process {pid} connected" in collector.finish()
        runtime.kill()
    router.interrupt()


def test_it_says_what_it_waits_for(sandbox: Sandbox) -> None:
    router, port = sandbox.router("client-server", "-ipcc", "tool", "-tcps", ANY_PORT, "-rt", 1)
    runtime = Runtime().connects(sandbox, port)
    router.wait_for(r"no tool listens. Run: netpgo collect --diagnostic-port \S*tool")
    with connect(port) as confused_tool:
        confused_tool.sendall(stand_ins.message(RESUME))
        router.wait_for("it is not from a .NET runtime")
    runtime.kill()
    assert "The app has gone" in router.finish()
    said = sandbox.run("route", "server-server", "-tcps", ANY_PORT, "-rt", 1, status=1).stderr
    assert "timed out: no app has connected" in said


def test_blocked_signals_and_a_launched_command(sandbox: Sandbox) -> None:
    script = 'echo "$$ got $0 and [$DOTNET_DiagnosticPorts]"; exec sleep 100'
    flags = ["server-server", "-tcps", ANY_PORT, "-v", "debug", "-bsig", "SIGINT;SIGQUIT"]
    router, port = sandbox.router(*flags, "--", "sh", "-c", script, "x=${DOTNET_DiagnosticPorts}")
    child = router.wait_for(rf"(\d+) got x=127.0.0.1:{port},nosuspend,connect and \[\]")
    router.process.send_signal(signal.SIGINT)
    collect_whole(sandbox, Runtime().connects(sandbox, port), "-p", router.pid)
    router.process.terminate()
    router.finish()
    assert not is_running(int(child[1]))


def handshake(
    port: int, origin: str | None, path: str = "/diagnostics"
) -> tuple[socket.socket, str]:
    lines = [f"GET {path} HTTP/1.1", "Host: localhost", "upgrade: WebSocket", "Connection: Upgrade"]
    lines += ["Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==", "Sec-WebSocket-Version: 13"]
    lines += [f"Origin: {origin}"] if origin else []
    link, answer = connect(port), b""
    link.sendall("\r\n".join([*lines, "", ""]).encode())
    while not answer.endswith(b"\r\n\r\n"):
        answer += receive(link, 1)
    return link, answer.decode()


def test_websocket_origins(sandbox: Sandbox) -> None:
    flags = ["-ws", f"ws://{ANY_PORT}/diagnostics", "--allow-origin", "https://app.example/"]
    router, port = sandbox.router("server-websocket", *flags)
    local = [None, "http://localhost:5000", "https://127.0.0.1", "http://[::1]:80"]
    foreign = [
        "null",
        "https://evil.example",
        "http://localhost.evil.example",
        "http://127.0.0.1.a",
    ]
    foreign += ["https://app.example:8443", "http://app.example", "https://app.exam"]
    for origin in *local, "https://app.example", *foreign:
        link, answer = handshake(port, origin)
        link.close()
        assert answer.split()[1] == ("403" if origin in foreign else "101"), origin
        # The worked example of RFC 6455.
        assert origin in foreign or "Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n" in answer
    router.wait_for("a page of https://evil.example. If that is your app, add --allow-origin")
    link, answer = handshake(port, None, "/other")
    link.close()
    assert answer.split()[1] == "404"
    router.interrupt()


def test_android_makes_keeps_and_undoes_its_mapping(sandbox: Sandbox) -> None:
    adb, device_port = AdbServer(sandbox), free_port()
    flags = ["android", "-tcps", ANY_PORT, "--device-port", str(device_port)]
    router, port = sandbox.router(*flags, "--device", adb.SERIAL)
    mapping = [("reverse", f"tcp:{device_port}", f"tcp:{port}")]
    assert adb.listed() == mapping
    assert any(adb.SERIAL in each for each in adb.requests) and not (sandbox / "ran").exists()
    assert "Another router may be using" in sandbox.run("route", *flags, status=1).stderr
    adb.unplug()
    adb.plugged_in = True
    wait_until(lambda: adb.listed() == mapping)
    collect_whole(sandbox, Runtime().connects(sandbox, device_port), "-p", router.pid)
    router.process.terminate()
    assert f"DOTNET_DiagnosticPorts=127.0.0.1:{device_port},suspend,connect" in router.finish()
    assert adb.listed() == []
    adb.unplug()
    assert "no devices/emulators found" in sandbox.run("route", *flags, status=1).stderr


def test_a_mapping_that_was_there_before_stays(sandbox: Sandbox) -> None:
    adb, port = AdbServer(sandbox), free_port()
    runtime = Runtime()
    device_port = runtime.listens(sandbox)
    adb.add("forward", f"tcp:{port}", f"tcp:{device_port}")
    flags = ["-tcpc", f":{port}", "-fp", "android", "--device-port", str(device_port)]
    router, _ = sandbox.router("server-client", *flags)
    collect_whole(sandbox, runtime, "-p", router.pid)
    router.interrupt()
    assert len(adb.listed()) == 1


def test_another_phones_mapping_is_not_taken_for_ours(sandbox: Sandbox) -> None:
    adb, port = AdbServer(sandbox), free_port()
    adb.serials = ["first", "second"]
    adb.add("forward", f"tcp:{port}", "tcp:9000", "first")
    flags = ["server-client", "-tcpc", f":{port}", "-fp", "android", "--device-port", "9000"]
    said = sandbox.run("route", *flags, "--device", "second", status=1).stderr
    assert "cannot rebind" in said and "for another device" in said
    assert "more than one device" in sandbox.run("route", *flags, status=1).stderr
    sandbox.env["ANDROID_SERIAL"] = "second"
    assert "cannot rebind" in sandbox.run("route", *flags, status=1).stderr
    sandbox.router(*flags, "--device", "first")[0].interrupt()
    assert adb.owners == {("forward", f"tcp:{port}"): "first"} and len(adb.listed()) == 1


def test_a_second_phone_plugged_in_later_changes_nothing(sandbox: Sandbox) -> None:
    adb = AdbServer(sandbox)
    router, _ = sandbox.router("android", "-tcps", ANY_PORT, "--device-port", str(free_port()))
    adb.serials.append("second")
    assert "warning" not in router.interrupt() and adb.listed() == []


def test_collect_reaches_android_by_itself(sandbox: Sandbox) -> None:
    adb, device_port = AdbServer(sandbox), free_port()
    flags = ["--dsrouter", "android", "--device-port", str(device_port)]
    runtime = Runtime().connects(sandbox, device_port)
    collect_whole(sandbox, runtime, *flags, "--tcp-listen", ANY_PORT)
    runtime.kill()
    collector = sandbox.netpgo("collect", *flags, "--tcp-connect", f":{free_port()}")
    collector.wait_for("adb closed the connection before any reply. The app is not running")
    Runtime(exits=True).listens(sandbox, device_port)
    collector.finish()
    assert adb.listed() == []


def test_a_missing_adb_is_named(sandbox: Sandbox) -> None:
    sandbox.env.update(PATH=str(sandbox.folder), ANDROID_HOME="", ANDROID_SDK_ROOT="")
    said = sandbox.run("route", "android", "-tcps", ANY_PORT, status=1).stderr
    assert "cannot start adb" in said and "ANDROID_HOME" in said


def test_ios(sandbox: Sandbox) -> None:
    usbmuxd, runtime = Usbmuxd(sandbox, "a" * 40, "b" * 40), Runtime()
    router, port = sandbox.router("ios", "--device", "b" * 40)
    collector = sandbox.netpgo("collect", "-p", router.pid, "--duration", "1ms")
    router.wait_for("usbmuxd reached the device, which refused the connection. The app is not")
    usbmuxd.ports["b" * 40, 9000] = runtime.listens(sandbox)
    assert "50 events" in collector.finish()
    assert "DiagnosticListenMode=listen" in router.interrupt()
    collect_whole(sandbox, runtime, "--dsrouter", "ios", "--device", "b" * 40)


@pytest.mark.parametrize(
    "devices, said",
    [(None, "usbmuxd does not answer"), ([], "sees no device"), (["a", "b"], "several devices")],
)
def test_usbmux_failures(sandbox: Sandbox, devices: list[str] | None, said: str) -> None:
    usbmuxd = Usbmuxd(sandbox, *(devices or []))
    if devices is None:
        stand_ins.hang_up(usbmuxd.server)
    collector = sandbox.netpgo("collect", "--dsrouter", "ios")
    collector.wait_for(said)
    collector.interrupt(1)
