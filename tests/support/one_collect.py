"""A trace with the habits of one-collect, which records for `dotnet-trace collect-linux`."""

from dataclasses import replace
from pathlib import Path

from support import clr
from support.nettrace import UTF8, VARUINT, Field, Kind, Trace, sized, varint

SYMBOLS = {
    "int32 [app] P::Hot(int32)[QuickJitted]": 2,
    "int32 [app] P::Hot(int32)[OptimizedTier1]": 3,
    "instance uint8[] [app] P+Inner::Send(class [System.Runtime]System.Uri,valuetype Interop/Error,"
    "uint8[],native int,class [System.Collections]System.Collections.Generic.List`1<string>)"
    "[PreJIT]": 1,
    "std::vector<int>::at(unsigned long) [clone .cold]": 1,
}


def add(trace: Trace, id: int, name: str, **values: int | str) -> None:
    """A string is declared as one code unit, and written after its length."""
    fields = (
        Field(key, UTF8 if isinstance(each, str) else VARUINT) for key, each in values.items()
    )
    parts = (sized(v.encode()) if isinstance(v, str) else varint(v) for v in values.values())
    trace.add(Kind("Universal.System", id, name, fields=tuple(fields)), b"".join(parts))


def machine_wide_trace(folder: Path) -> Path:
    trace = Trace(version=6)
    add(trace, 0, "ExistingProcess", NamespaceId=5, Name="app", NamespaceName="host")
    span = {"StartAddress": 0x1000, "EndAddress": 0x9000, "FileOffset": 0}
    add(trace, 3, "ProcessMapping", Id=1, **span, FileName="/memfd:doublemapper", MetadataId=0)
    kind, payload = clr.method_code(1, 2, 0x06000001, ("P", "Cold", "void  ()"), 0x8000)
    trace.add(replace(kind, name="Unknown(143)"), payload)
    cpu = Kind("Universal.Events", 1, "cpu", fields=(Field("Value", VARUINT),))
    for id, (name, samples) in enumerate(SYMBOLS.items(), 1):
        span = {"StartAddress": id << 12, "EndAddress": (id << 12) + 0xFF}
        add(trace, 4, "ProcessSymbol", Id=id, MappingId=1, **span, Name=name)
        for _ in range(samples):
            trace.add(cpu, varint(1), stack=[span["EndAddress"]])
    return trace.save(folder / "machine.nettrace")
