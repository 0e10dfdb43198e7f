"""The command-line tests that cannot judge another platform's program here, and why."""

SKIPS: dict[str, dict[str, list[str]]] = {
    "win-x64": {},
    "linux-arm64": {},
}
