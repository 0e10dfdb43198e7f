"""A real Mono that writes traces: the browser's runtime, under node.

It is the one current Mono that runs here without a phone. NuGet's copy is linked without
EventPipe, so we link it again from the libraries in its pack, as the wasm-tools workload would.
"""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import quoteattr

from support import compilers, peers, workloads
from support.netpgo import Word
from support.sandbox import Running, Sandbox, wait_until

EMSCRIPTEN = "3.1.58"  # conda-forge's nearest to the 3.1.56 that .NET 10 was built with
LIBRARIES = """
    monosgen-2.0 mono-ee-interp mono-icall-table mono-wasm-eh-wasm mono-wasm-simd
    mono-profiler-browser mono-component-diagnostics_tracing-static
    mono-component-marshal-ilgen-static mono-component-debugger-stub-static
    mono-component-hot_reload-stub-static System.Native z
""".split()


def app() -> Path:
    return workloads.build("mobile", references=[workloads.build("shapes", library=True)])


def class_libraries() -> list[Path]:
    return [file for folder in compilers.mono_libraries() for file in sorted(folder.glob("*.dll"))]


def emscripten() -> Path:
    """The folder of emcc, and of a node that has WebSockets."""
    return peers.conda(f"emscripten={EMSCRIPTEN}") / "bin"


def run_task(assembly: Path, task: str, parameters: Mapping[str, Sequence[Word]]) -> None:
    """Runs one of the SDK's MSBuild tasks by itself."""
    given = (f"{name}={quoteattr(';'.join(map(str, each)))}" for name, each in parameters.items())
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "task.proj")
        project.write_text(
            f'<Project><UsingTask TaskName="{task}" AssemblyFile={quoteattr(str(assembly))} />'
            f'<Target Name="Run"><{task} {" ".join(given)} /></Target></Project>'
        )
        workloads.run(peers.dotnet(), "msbuild", project, "-nodeReuse:false")


def write_call_tables(folder: Path) -> None:
    """WebAssembly makes no code at run time, so each call to or from C is listed beforehand."""
    sdk = peers.nuget("Microsoft.NET.Runtime.WebAssembly.Sdk", compilers.VERSION)
    parameters: dict[str, Sequence[Word]] = {
        "Assemblies": class_libraries(),
        "PInvokeModules": ["libSystem.Native"],
        "PInvokeOutputPath": [folder / "pinvoke-table.h"],
        "InterpToNativeOutputPath": [folder / "wasm_m2n_invoke.g.h"],
    }
    run_task(sdk / "tasks/net10.0/WasmAppBuilder.dll", "ManagedToNativeGenerator", parameters)


def link(folder: Path) -> None:
    native = compilers.mono_libraries()[0]
    write_call_tables(folder)
    command: list[Word] = [emscripten() / "emcc", f"@{native}/src/emcc-link.rsp"]
    command += [*sorted(native.glob("src/*.c")), *(native / f"lib{each}.a" for each in LIBRARIES)]
    command += [f"-I{each}" for each in (folder, *native.glob("include/*"))]
    # Without ICU nothing needs libc++, which would take minutes to compile.
    command += ["-DGEN_PINVOKE", "-DINVARIANT_GLOBALIZATION", "-DINVARIANT_TIMEZONE"]
    command += ["-sDEFAULT_TO_CXX=0", "-lc++abi", "-lunwind", "-lexceptions.js"]
    command += ["-fwasm-exceptions", "-Wl,--export=__cpp_exception"]
    command += ["-sEXPORT_ES6", "-lexports.js", "-o", folder / "dotnet.native.js"]
    for flag, kind in (("pre-js", "pre"), ("js-library", "lib"), ("extern-post-js", "extpost")):
        command += [f"--{flag}", native / f"src/es6/dotnet.es6.{kind}.js"]
    features = {f"WASM_ENABLE_{each}": "1" for each in ("EVENTPIPE", "SIMD", "EH")}
    workloads.run(*command, env={**features, "PATH": f"{emscripten()}:/usr/bin:/bin"})

    # .NET's loader uses two names that this Emscripten has dropped.
    script = (folder / "dotnet.native.js").read_text()
    script = script.replace("_scriptDir =", "_scriptName =")
    script = script.replace("moduleArg(Module);", "moduleArg(Module); Module.ready = readyPromise;")
    (folder / "dotnet.native.js").write_text(script)
    for name in ("dotnet.js", "dotnet.runtime.js", "dotnet.diagnostics.js", "package.json"):
        shutil.copyfile(native / name, folder / name)


def trimmed() -> Path:
    """The folder of the app and what it uses of the class libraries, as a Release build has it."""

    def trim(folder: Path) -> None:
        tools = peers.nuget("Microsoft.NET.ILLink.Tasks", compilers.VERSION) / "tools/net"
        command: list[Word] = [peers.dotnet(), tools / "illink.dll", "-out", folder]
        command += ["-a", app(), "entrypoint", "--action", "link", "--trim-mode", "link"]
        command += ["-a", "System.Runtime.InteropServices.JavaScript", "library"]
        for each in (app().parent, *compilers.mono_libraries()):
            command += ["-d", each]
        workloads.run(*command, "--notrimwarn", "--skip-unresolved", "true")

    return peers.cached(f"mono-trimmed-{app().parent.name}", trim)


def as_webcil(assemblies: Sequence[Path], folder: Path) -> None:
    """Writes each as the .wasm file that a browser app is published with."""
    tasks = peers.nuget("Microsoft.NET.Runtime.WebAssembly.Sdk", compilers.VERSION) / "tasks"
    converter = tasks / "net10.0/Microsoft.NET.WebAssembly.Webcil.dll"
    program = workloads.build("ToWebcil", references=[converter])
    workloads.run(peers.dotnet(), program, folder, *assemblies)


def start(sandbox: Sandbox, port: int, *, is_trimmed: bool = False) -> Running:
    """The app, connected to a router. One line on its input runs Main, and the next ends it."""
    runtime = peers.cached(f"mono-{compilers.VERSION}-emscripten-{EMSCRIPTEN}", link)
    site = Path(shutil.copytree(runtime, sandbox / f"site{sandbox.started}"))
    shutil.copy(workloads.SOURCES / "mobile/host.mjs", site)
    whole = [*class_libraries(), *app().parent.glob("*.dll")]
    for file in trimmed().glob("*.dll") if is_trimmed else whole:
        (site / file.name).symlink_to(file)
    setting = {"DOTNET_DiagnosticPorts": f"ws://127.0.0.1:{port}/diagnostics"}
    running = sandbox.start(emscripten() / "node", site / "host.mjs", app().name, env=setting)
    running.wait_for("Created")
    return running


def wait_for_events(trace: Path, name: str) -> None:
    """The runtime sends what it has from time to time."""
    wait_until(lambda: trace.exists() and name.encode("utf-16-le") in trace.read_bytes())


class Session:
    """The app on Mono and netpgo's router between it and `collect`."""

    def __init__(self, sandbox: Sandbox, *, is_trimmed: bool = False) -> None:
        self.sandbox, self.socket = sandbox, sandbox / f"router{sandbox.started}.sock"
        address = "ws://127.0.0.1:0/diagnostics"
        self.router, port = sandbox.router("server-websocket", "-ws", address, "-ipcs", self.socket)
        self.app = start(sandbox, port, is_trimmed=is_trimmed)

    def collect(self, trace: Path, *flags: Word) -> Running:
        port = ["--diagnostic-port", f"{self.socket},connect"]
        collector = self.sandbox.netpgo("collect", *port, "-o", trace, *flags)
        collector.wait_for("Recording")
        return collector

    def run_main(self) -> None:
        self.app.tell("run")
        self.app.wait_for("Main is done")

    def record(self, trace: Path) -> Path:
        """The app's whole run."""
        collector = self.collect(trace, "--profile", "pgo")
        self.run_main()
        collector.interrupt()
        return trace
