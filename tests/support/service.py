"""tests/workloads/service: MVC and EF Core, from NuGet's packages."""

from pathlib import Path

from support import netpgo, publishing, workloads
from support.netpgo import Word
from support.sandbox import free_port

TRAINING_PATH, TIMED_PATH = "/orders/1", "/orders/3"
ITEMS = """<ItemGroup>
  <FrameworkReference Include="Microsoft.AspNetCore.App" />
  <PackageReference Include="Microsoft.EntityFrameworkCore.Sqlite" Version="10.0.12" />
  <PackageReference Include="Serilog.AspNetCore" Version="10.0.0" />
</ItemGroup>"""


def publish(*flags: str) -> Path:
    sources = [workloads.SOURCES / "service/Program.cs"]
    return publishing.publish("linux-x64", *flags, sources=sources, more=ITEMS)


def optimize(launcher: Path, output: Path, *flags: Word) -> Path:
    address = f"http://127.0.0.1:{free_port()}"
    training = "--url", address + TRAINING_PATH, "--", launcher, "--urls", address
    netpgo.run("optimize", "-o", output, *flags, *training)
    return output / launcher.name
