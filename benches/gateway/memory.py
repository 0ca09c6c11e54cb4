"""A stdio gateway's memory over a million calls in one conversation, each of which brings values that are new."""

from pathlib import Path
from tempfile import TemporaryDirectory

from rig import ORDERS, Client, gateway, megabytes, require_audited

MARKS = [0, 1000, 10_000, 100_000, 250_000, 500_000, 1_000_000]
IN_FLIGHT = 50


def call(client: Client, numbers: range) -> None:
    for first in numbers[::IN_FLIGHT]:
        client.send(b"".join(ORDERS.request(number)[0] for number in range(first, first + IN_FLIGHT)))
        for _ in range(IN_FLIGHT):
            if b"shipped" not in (reply := client.receive()):
                raise SystemExit(f"a call was not passed on: {reply!r}")


def measure(folder: Path) -> None:
    with Client([*gateway(folder, ORDERS), "--", *ORDERS.server]) as client:
        for done, mark in zip([0, *MARKS], MARKS, strict=False):
            call(client, range(done, mark))
            now, own, peak = (megabytes(client.process.pid, field) for field in ["VmRSS", "RssAnon", "VmHWM"])
            state = sum(file.stat().st_size for file in folder.glob("state.db*")) / 1e6
            print(f"| {mark:,} | {now:.1f} | {own:.1f} | {peak:.1f} | {state:.1f} |", flush=True)
    require_audited(folder, MARKS[-1])


def main() -> None:
    print("One conversation over stdio, in MB\n")
    print("| Calls | Resident | Of which heap and stack | Peak so far | State on disk |")
    print("|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        measure(Path(folder))
    print()


main()
