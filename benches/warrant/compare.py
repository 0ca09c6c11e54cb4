"""Times `wardsmith warrant check --batch` and Tenuo on the same calls, in turns.

Our side is the whole process: starting, reading each line's JSON and printing its verdict. Tenuo's is only the calls
into its Rust core, with its `Authorizer` built beforehand and the arguments already parsed.
"""

import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tenuo_core as tenuo

CALLS, ROUNDS, TOOLS = 2000, 7, 10
KEYS = [tenuo.SigningKey.generate() for _ in range(4)]
Line = dict[str, Any]


def tools(cap: int, folder: str) -> dict[str, Any]:
    rules = {"amount": tenuo.Range(0, cap), "path": tenuo.Pattern(f"{folder}/*"), "unit": tenuo.OneOf(["eur", "usd"])}
    return {f"tool_{number}": rules for number in range(TOOLS)}


def chain() -> list[Any]:
    links = [tenuo.Warrant.issue(KEYS[0], tools(100_000, "/data"), 3600, KEYS[1].public_key)]
    for depth, narrower in enumerate([tools(50_000, "/data/a"), tools(10_000, "/data/a/b")], start=1):
        links.append(links[-1].attenuate(narrower, KEYS[depth], holder=KEYS[depth + 1].public_key))
    return links


def line(links: list[Any], number: int) -> Line:
    tool, now = f"tool_{number % TOOLS}", int(time.time())
    arguments = {"amount": number, "path": "/data/a/b/report.txt", "unit": "eur"}
    meta = tenuo.sign_meta(links, KEYS[3], tool, json.dumps(arguments), now)
    call = {"chain": meta["warrant"], "proof": meta["signature"], "tool": tool, "arguments": arguments, "now": now}
    return {"id": number, "trusted_root": bytes(KEYS[0].public_key_bytes()).hex()} | call


def run_tenuo(lines: list[Line]) -> None:
    authorizer = tenuo.Authorizer(trusted_roots=[KEYS[0].public_key])
    for one in lines:
        links, proof = tenuo.decode_meta_chain(one["chain"]), tenuo.decode_meta_signature(one["proof"])
        authorizer.check_chain(links, one["tool"], one["arguments"], proof, as_of=one["now"])


def run_ours(file: Path) -> None:
    command = [os.environ["WARDSMITH"], "warrant", "check", "--batch", str(file)]
    if subprocess.run(command, capture_output=True, check=True).stdout.count(b'"allow"') != CALLS:
        raise SystemExit("not every call was allowed")


def cpu_seconds() -> float:
    uses = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(use.ru_utime + use.ru_stime for use in uses)


def timed(work: Callable[[], None]) -> dict[str, float]:
    """Microseconds for each call."""
    cpu, wall = cpu_seconds(), time.perf_counter()
    work()
    return {"CPU": (cpu_seconds() - cpu) * 1e6 / CALLS, "wall": (time.perf_counter() - wall) * 1e6 / CALLS}


def compare(name: str, lines: list[Line], file: Path) -> None:
    file.write_text("".join(json.dumps(one) + "\n" for one in lines))
    rounds = [(timed(lambda: run_tenuo(lines)), timed(lambda: run_ours(file))) for _ in range(ROUNDS)]
    for clock in "CPU", "wall":
        theirs, ours = (statistics.median(pair[side][clock] for pair in rounds) for side in (0, 1))
        print(f"{name:12} {clock:5} Tenuo {theirs:7.1f} us   Wardsmith {ours:6.1f} us   {theirs / ours:4.1f}x")


if __name__ == "__main__":
    print(f"{CALLS} calls, median of {ROUNDS} rounds")
    with tempfile.TemporaryDirectory() as folder:
        known = chain()
        compare("new chains", [line(chain(), number) for number in range(CALLS)], Path(folder, "new.jsonl"))
        compare("known chain", [line(known, number) for number in range(CALLS)], Path(folder, "known.jsonl"))
