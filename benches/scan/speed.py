"""Times the whole `scan` process on some tools, and on ten times as many, in turns."""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7


def multiply(folder: Path, into: Path, copies: int) -> int:
    """Each copy's tools get names of their own, as other servers' would have."""
    into.mkdir()
    count = 0
    for file in folder.glob("*.json"):
        for copy in range(copies):
            listed = json.loads(file.read_text())
            for tool in listed["tools"]:
                tool["name"] += f"_{copy}"
            count += len(listed["tools"])
            (into / f"{copy}-{file.name}").write_text(json.dumps(listed))
    return count


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def scan(program: str, folder: Path, tools: int) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    ran = subprocess.run([program, "scan", "--tool-file", folder, "--json"], capture_output=True, check=False)
    spent = time.perf_counter() - wall, cpu_seconds() - cpu
    if ran.returncode > 1 or json.loads(ran.stdout)["tools"] != tools:
        sys.exit(f"the scan failed: {ran.stderr.decode()}")
    return spent


def main(program: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sides = [(Path(scratch, str(copies)), copies) for copies in (1, 10)]
        counted = [(path, multiply(folder, path, copies)) for path, copies in sides]
        rounds = [[scan(program, path, tools) for path, tools in counted] for _ in range(ROUNDS)]
    medians = [[statistics.median(each[side][clock] for each in rounds) for clock in (0, 1)] for side in (0, 1)]
    for (_, tools), (wall, cpu) in zip(counted, medians, strict=True):
        print(f"{tools:>6} tools: {wall:.3f} s, {cpu:.3f} s of CPU (median of {ROUNDS})")
    wall, cpu = (many / few for few, many in zip(*medians, strict=True))
    print(f"ten times the tools: {wall:.1f} times as long, {cpu:.1f} times the CPU")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
