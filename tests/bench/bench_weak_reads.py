"""Weak reads during a collection, beside the same collector with every read made to wait."""

from support import runtime

ROUNDS = 40
HANDLES = 10000


def main() -> None:
    print(f"\nWeak reads while 2.5 million objects await finalization ({ROUNDS} collections)")
    waiting = runtime.figures("weak_reads_waiting", ROUNDS, 0)
    rows = {"every read waits": waiting}
    for dying in (0, 1, 10, 100):
        rows[f"{dying / HANDLES:.2%} of referents dying"] = runtime.figures(
            "weak_reads", ROUNDS, dying
        )
    print(f"  {'':28}   reads waited    median       p99    in reads  saved   pause  processing")
    for name, row in rows.items():
        print(
            f"  {name:28}{row['reads']:8}{row['waits']:7}"
            f"{row['median_ns'] / 1e3:7.2f} us{row['p99_ns'] / 1e3:7.1f} us"
            f"{row['total_ns'] / 1e6:9.1f} ms{1 - row['total_ns'] / waiting['total_ns']:7.1%}"
            f"{row['pause_ns'] / ROUNDS / 1e6:5.2f} ms{row['processing_ns'] / ROUNDS / 1e6:9.1f} ms"
        )
