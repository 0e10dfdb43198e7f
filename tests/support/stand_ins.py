"""Peers on loopback that follow the published protocols: a runtime, adb's server and usbmuxd."""

import contextlib
import os
import plistlib
import socket
import struct
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support import hosts, netpgo, nettrace, peers
from support.sandbox import PATIENCE, Sandbox, wait_until

Address = int | Path  # a loopback port, or a Unix socket; on Windows, the pipe of that name
MAGIC = b"DOTNET_IPC_V1\0"
STOP, COLLECT_1, PROCESS_INFO, RESUME, OK, ERROR = 0x201, 0x202, 0x400, 0x401, 0xFF00, 0xFFFF
UNKNOWN_COMMAND = 0x80131385


class PipeServer(socket.socket):
    """Accepts the clients of a named pipe."""

    def __init__(self, name: str) -> None:
        super().__init__(fileno=listen(0).detach())
        self.name = name
        hosts.pipe_bridge().order("serve", name, self.getsockname()[1])

    def close(self) -> None:
        if self.fileno() >= 0:
            hosts.pipe_bridge().order("close", self.name)
        super().close()


def connect_to_pipe(name: str) -> socket.socket:
    with listen(0) as server:
        hosts.pipe_bridge().order("dial", name, server.getsockname()[1])
        link = server.accept()[0]
    link.settimeout(PATIENCE)
    return link


def connect(address: Address) -> socket.socket:
    if netpgo.ON_WINDOWS and isinstance(address, Path):
        return connect_to_pipe(address.name)
    with contextlib.ExitStack() as on_failure:
        family = socket.AF_INET if isinstance(address, int) else socket.AF_UNIX
        link = on_failure.enter_context(socket.socket(family))
        link.settimeout(PATIENCE)
        link.connect(("127.0.0.1", address) if isinstance(address, int) else str(address))
        on_failure.pop_all()
    return link


def listen(address: Address) -> socket.socket:
    if isinstance(address, int):
        return socket.create_server(("127.0.0.1", address))
    if netpgo.ON_WINDOWS:
        return PipeServer(address.name)
    return socket.create_server(str(address), family=socket.AF_UNIX)


def receive(link: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (more := link.recv(size - len(data))):
            raise ConnectionError(f"closed after {len(data)} of {size} bytes")
        data += more
    return bytes(data)


def receive_rest(link: socket.socket) -> bytes:
    return b"".join(iter(lambda: link.recv(1 << 20), b""))


def hang_up(link: socket.socket) -> None:
    """Unlike close, this also wakes a thread that is waiting on the socket."""
    with contextlib.suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
    link.close()


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    """The work ends quietly when its peer goes away."""

    def guarded() -> None:
        with contextlib.suppress(OSError):
            work(*arguments)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread


def serve(server: socket.socket, handle: Callable[[socket.socket], object]) -> int:
    """Handles each connection in a thread until the server is hung up. Returns its port, or 0."""

    def accept_all() -> None:
        while True:
            in_background(handle, server.accept()[0])

    in_background(accept_all)
    return int(server.getsockname()[1]) if server.family == socket.AF_INET else 0


def splice(near: socket.socket, far: socket.socket) -> None:
    def copy(source: socket.socket, target: socket.socket) -> None:
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)

    with near, far:
        for thread in in_background(copy, near, far), in_background(copy, far, near):
            thread.join()


def message(command: int, payload: bytes = b"") -> bytes:
    return MAGIC + struct.pack("<H", 20 + len(payload)) + struct.pack(">HH", command, 0) + payload


def advertisement(pid: int = 77) -> bytes:
    return b"ADVR_V1\0" + pid.to_bytes(16, "little") + struct.pack("<QH", pid, 0)


def decode_session(version: int, payload: bytes) -> dict[str, Any]:
    """A CollectTracing request, by dotnet/diagnostics' ipc-protocol.md."""
    at = 0

    def take(code: str) -> Any:
        nonlocal at
        at += struct.calcsize("<" + code)
        return struct.unpack_from("<" + code, payload, at - struct.calcsize("<" + code))[0]

    def text() -> str:
        return str(take(f"{2 * take('I')}s").decode("utf-16-le").removesuffix("\0"))

    assert version < 5 or take("I") == 0
    session = {"version": version, "buffer": take("I"), "format": take("I")}
    session["rundown"] = take("Q" if version >= 4 else "?")
    session["stacks"] = take("?") if version >= 3 else True
    session["providers"], session["skipped"] = {}, []
    for _ in range(take("I")):
        keywords, level, name, arguments = take("Q"), take("I"), text(), text()
        session["providers"][name] = (keywords, level, arguments)
        if version >= 5:
            assert not take("?")
            session["skipped"] += [take("I") for _ in range(take("I"))]
    session["blocks"] = version >= 6 and take("I") == 1
    assert at == len(payload)
    return session


def small_trace(events: int = 50, lost: int = 0) -> bytes:
    trace = nettrace.Trace()
    kind = nettrace.Kind("Sample", 1, "Tick", fields=(nettrace.Field("Number", nettrace.I32),))
    trace.lose(lost)
    for number in range(events):
        trace.add(kind, struct.pack("<i", number))
        if number % 10 == 9:
            trace.sequence_point()
    return bytes(trace)


@dataclass
class Runtime:
    """Sends the first half of its trace when a session opens, and the rest when it is stopped."""

    pid: int = 77
    newest: int = 5
    trace: bytes = field(default_factory=small_trace)
    refusal: int = 0
    exits: bool = False  # sends the rest unasked
    rundown_seconds: float | None = 0  # None: never
    commands: list[int] = field(default_factory=list)  # noted before the reply, so in order
    answered: list[int] = field(default_factory=list)
    sessions: list[dict[str, Any]] = field(default_factory=list)
    sockets: list[socket.socket] = field(default_factory=list)
    stream: socket.socket | None = None
    sent_half: threading.Event = field(default_factory=threading.Event)
    dead: bool = False

    def listens(self, sandbox: Sandbox, address: Address = 0) -> int:
        sandbox.callback(self.kill)
        self.sockets.append(server := listen(address))
        return serve(server, self.obey)

    def connects(self, sandbox: Sandbox, address: Address) -> "Runtime":
        def keep_connecting() -> None:
            while not self.dead:
                try:
                    self.sockets.append(link := connect(address))
                    if self.dead:
                        return hang_up(link)
                    link.sendall(advertisement(self.pid))
                    self.obey(link)
                except OSError:
                    time.sleep(0.01)

        sandbox.callback(self.kill)
        in_background(keep_connecting)
        return self

    def kill(self) -> None:
        self.dead = True
        while self.sockets:
            hang_up(self.sockets.pop())

    def wait_for(self, command: int) -> None:
        wait_until(lambda: command in self.answered, lambda: f"{command:x} in {self.commands}")

    def obey(self, link: socket.socket) -> None:
        self.sockets.append(link)
        header = receive(link, 20)
        payload = receive(link, int.from_bytes(header[14:16], "little") - 20)
        command = int.from_bytes(header[16:18], "big")
        self.commands.append(command)
        version = command - COLLECT_1 + 1
        if 1 <= version <= self.newest and not self.refusal:
            self.sessions.append(decode_session(version, payload))
            self.stream = link
            self.sent_half.clear()
            link.sendall(message(OK, b"session!") + self.trace[: len(self.trace) // 2])
            self.sent_half.set()
        elif command == PROCESS_INFO:
            link.sendall(message(OK, struct.pack("<Q", self.pid) + advertisement(self.pid)[8:24]))
        elif command == RESUME or (command, payload) == (STOP, b"session!"):
            link.sendall(message(OK, payload))
        else:
            link.sendall(message(ERROR, struct.pack("<I", self.refusal or UNKNOWN_COMMAND)))
        self.answered.append(command)
        if link is not self.stream:
            hang_up(link)
        if self.stream and (command == STOP or (command == RESUME and self.exits)):
            in_background(self.run_down, self.stream)

    def run_down(self, stream: socket.socket) -> None:
        if self.rundown_seconds is None:
            return
        self.sent_half.wait(PATIENCE)
        rest = self.trace[len(self.trace) // 2 :]
        step = len(rest) // 50 + 1
        for start in range(0, len(rest), step):
            time.sleep(self.rundown_seconds / 50)
            stream.sendall(rest[start : start + step])
        hang_up(stream)


class AdbServer:
    """The server that Debian's real adb client talks to, by the client's SERVICES.TXT.

    Its devices' ports are this machine's loopback ports.
    """

    SERIAL = "phone; $(touch ran)"

    def __init__(self, sandbox: Sandbox) -> None:
        peers.debian("adb")
        self.plugged_in = True
        self.serials = [self.SERIAL]
        self.owners: dict[tuple[str, str], str] = {}
        self.requests: list[str] = []
        self.mappings: dict[tuple[str, str], tuple[str, socket.socket]] = {}
        sandbox.callback(hang_up, server := listen(0))
        sandbox.callback(self.unplug)
        (sandbox / "sdk/platform-tools").mkdir(parents=True)
        os.symlink("/usr/bin/adb", sandbox / "sdk/platform-tools/adb")
        sandbox.env["ANDROID_HOME"] = str(sandbox / "sdk")
        sandbox.env["ADB_SERVER_SOCKET"] = f"tcp:127.0.0.1:{serve(server, self.talk)}"

    def unplug(self) -> None:
        self.plugged_in = False
        while self.mappings:
            hang_up(self.mappings.popitem()[1][1])

    def listed(self) -> list[tuple[str, str, str]]:
        return [(way, near, far) for (way, near), (far, _) in list(self.mappings.items())]

    def add(self, way: str, near: str, far: str, serial: str = SERIAL) -> None:
        def carry(link: socket.socket) -> None:
            with link:
                splice(link, connect(int(far.removeprefix("tcp:"))))

        serve(server := listen(int(near.removeprefix("tcp:"))), carry)
        self.owners[way, near] = serial
        self.mappings[way, near] = far, server

    def talk(self, link: socket.socket) -> None:
        with link:
            device = None
            while True:
                request = receive(link, int(receive(link, 4), 16)).decode()
                self.requests.append(request)
                device = device or self.device_of(request)
                link.sendall(self.answer(request, device))
                if not request.startswith(("host:tport", "host:transport")):
                    return

    def device_of(self, request: str) -> str | None:
        named = [serial for serial in self.serials if f":{serial}" in request]
        return next(iter(named), self.serials[0] if len(self.serials) == 1 else None)

    def answer(self, request: str, device: str | None) -> bytes:
        def counted(text: str) -> bytes:
            return f"{len(text):04x}{text}".encode()

        if request == "host:version":
            return b"OKAY" + counted("0029")
        if not self.plugged_in:
            return b"FAIL" + counted("no devices/emulators found")
        way, _, service = request.replace(f"-serial:{device}", "").partition(":")
        way = "reverse" if way == "reverse" else "forward"
        if service == "list-forward":
            rows = (
                f"{self.owners[way, near] if way == 'forward' else 'UsbFfs'} {near} {far}\n"
                for each, near, far in self.listed()
                if each == way
            )
            return b"OKAY" + counted("".join(rows))
        if not device:
            return b"FAIL" + counted("more than one device/emulator")
        if request.startswith(("host:tport", "host:transport")):
            return b"OKAY" + (bytes(8) if "tport" in request else b"")
        if service == "get-serialno":
            return b"OKAY" + counted(device)
        if service.startswith("killforward:"):
            hang_up(self.mappings.pop((way, service.removeprefix("killforward:")))[1])
            return b"OKAYOKAY"
        if not service.startswith("forward:norebind:"):
            return b"FAIL" + counted(f"unknown service {service}")
        near, far = service.removeprefix("forward:norebind:").split(";")
        if (way, near) in self.mappings:
            return b"OKAYFAIL" + counted("cannot rebind existing socket")
        self.add(way, near, far, device)
        return b"OKAYOKAY"


class Usbmuxd:
    """What libusbmuxd talks to, in property lists. `ports` says where each device port leads."""

    def __init__(self, sandbox: Sandbox, *devices: str) -> None:
        self.devices = list(devices)
        self.ports: dict[tuple[str, int], Address] = {}
        self.server = listen(0 if netpgo.ON_WINDOWS else sandbox / "usbmuxd")
        sandbox.callback(hang_up, self.server)
        port = serve(self.server, self.talk)
        address = f"127.0.0.1:{port}" if port else f"UNIX:{sandbox / 'usbmuxd'}"
        sandbox.env["USBMUXD_SOCKET_ADDRESS"] = address

    def talk(self, link: socket.socket) -> None:
        with link:
            size, version, kind, tag = struct.unpack("<4I", receive(link, 16))
            request = plistlib.loads(receive(link, size - 16))

            def reply(**fields: object) -> None:
                body = plistlib.dumps(fields)
                link.sendall(struct.pack("<4I", 16 + len(body), version, kind, tag) + body)

            if request["MessageType"] == "ListDevices":
                return reply(DeviceList=[self.record(udid) for udid in self.devices])
            device = self.devices[request["DeviceID"] - 1]
            target = self.ports.get((device, socket.ntohs(request["PortNumber"])))
            reply(MessageType="Result", Number=0 if target else 3)
            if target:
                splice(link, connect(target))

    def record(self, udid: str) -> dict[str, object]:
        number = self.devices.index(udid) + 1
        properties = {"DeviceID": number, "SerialNumber": udid, "ConnectionType": "USB"}
        return {"MessageType": "Attached", "DeviceID": number, "Properties": properties}
