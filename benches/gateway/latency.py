"""The stdio round trip of an allowed call: direct, through a relay that copies bytes, the gateway and FastMCP's proxy.

The four take turns in short blocks, so that they share whatever else the machine is doing. Every call brings values
that the gateway has not seen, so each one is written to its state.
"""

import random
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from rig import HERE, ORDERS, Client, Workload, gateway, require_audited

BLOCK = 100
WARM_UP = 1000
CALLS = 3000
# FastMCP is slow enough that a fifth of each block settles its median.
FASTMCP_STRIDE = 5

ECHO = Workload(
    "everything: echo",
    ["mcp-server-everything"],
    "echo",
    {"effects": ["read"]},
    lambda number: ({"message": f"Ticket T-{number} is waiting for a reply."}, f"T-{number} "),
)


def notes(folder: Path) -> Workload:
    """A file of about 1 kB for each call, in the words of this project's licence."""
    words, chance = (HERE.parent.parent / "LICENSE").read_text().split(), random.Random(1)
    for number in range(WARM_UP + CALLS):
        start = chance.randrange(len(words) - 150)
        (folder / f"{number}.md").write_text(f"Note N-{number} {' '.join(words[start : start + 150])}\n")
    return Workload(
        "filesystem: read 1 kB",
        ["mcp-server-filesystem", str(folder)],
        "read_text_file",
        {"effects": ["read"], "uses": ["filesystem"], "arguments": {"path": {"role": "path", "within": str(folder)}}},
        lambda number: ({"path": str(folder / f"{number}.md")}, f"N-{number} "),
    )


def measure(workload: Workload, folder: Path) -> dict[str, list[float]]:
    fronts = {
        "direct": [],
        "relay": ["sh", "-c", 'cat | "$@" | cat', "relay"],
        "gateway": [*gateway(folder, workload), "--"],
        "FastMCP": [sys.executable, str(HERE / "fastmcp_proxy.py")],
    }
    times: dict[str, list[float]] = {side: [] for side in fronts}
    with ExitStack() as stack:
        clients = {side: stack.enter_context(Client(front + workload.server)) for side, front in fronts.items()}
        chance = random.Random(1)
        for first in range(0, WARM_UP + CALLS, BLOCK):
            block = [workload.request(number) for number in range(first, first + BLOCK)]
            for side in chance.sample(list(clients), len(clients)):
                stride = FASTMCP_STRIDE if side == "FastMCP" else 1
                took = [clients[side].round_trip(*request) for request in block[::stride]]
                if first >= WARM_UP:
                    times[side] += took
    require_audited(folder, WARM_UP + CALLS)
    return times


def main() -> None:
    print(f"Round trip over stdio, in microseconds: medians of {CALLS} calls ({CALLS // FASTMCP_STRIDE} for FastMCP)\n")
    print("| Server | Direct | Relay | Gateway (p99) | FastMCP | Gateway / relay | Added, against FastMCP's |")
    print("|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as files:
        for workload in [notes(Path(files).resolve()), ECHO, ORDERS]:
            with TemporaryDirectory() as folder:
                times = measure(workload, Path(folder))
            direct, relay, ours, fastmcp = map(statistics.median, times.values())
            p99 = statistics.quantiles(times["gateway"], n=100)[98]
            print(
                f"| {workload.name} | {direct:.0f} | {relay:.0f} | {ours:.0f} ({p99:.0f}) | {fastmcp:.0f} "
                f"| {ours / relay:.2f} | 1/{(fastmcp - direct) / (ours - direct):.0f} |",
                flush=True,
            )
    print()


main()
