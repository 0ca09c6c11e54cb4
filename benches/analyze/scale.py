"""Measures whole commands by their CPU time and peak memory. Unix only."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path


def measure(*words: str | Path) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of one command."""
    process = subprocess.Popen([os.environ["WARDSMITH"], *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`wardsmith {words[0]}` failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(what: str, usual: int, run: Callable[[int], tuple[float, float]]) -> None:
    (time, memory), (more_time, more_memory) = run(usual), run(usual * 10)
    print(
        f"{usual:,} -> {usual * 10:,} {what}: {time:.2f} -> {more_time:.2f} s ({more_time / time:.1f}x), "
        f"{memory:.0f} -> {more_memory:.0f} MB ({more_memory / memory:.1f}x)"
    )


def main(scratch: Path) -> None:
    corpus, given = scratch / "corpus", scratch / "given"
    print("the corpus: {:.2f} s, {:.0f} MB".format(*measure("analyze", "--corpus", "-o", corpus)))
    if folder := os.environ.get("WARDSMITH_TOOL_FILES"):
        for file in sorted(Path(folder).glob("*.json")):
            print("{}: {:.2f} s, {:.0f} MB".format(file.stem, *measure("analyze", "-t", file, "-o", scratch / "real")))
    tools = [pin["definition"] for pin in json.loads((corpus / "tools.lock.json").read_text())["tools"]]
    episodes = (corpus / "episodes.jsonl").read_text().splitlines(keepends=True)

    def many_tools(count: int) -> tuple[float, float]:
        copies = [{**tool, "name": f"s{copy}__{tool['name']}"} for copy in range(count // 10) for tool in tools]
        given.write_text(json.dumps(copies))
        return measure("analyze", "-t", given.rename(scratch / "tools.json"), "-o", scratch / "many")

    def many_episodes(count: int) -> tuple[float, float]:
        with given.open("w") as file:
            file.writelines(episodes[number % len(episodes)] for number in range(count))
        return measure("verify", "--policy", corpus / "policy.yaml", "--traces", given, "--json")

    def large_result(megabytes: int) -> tuple[float, float]:
        # The line is written in pieces, since a child's peak memory starts from its parent's.
        line = "The parcel left the depot on time, and help@carrier.example will answer any question about it.\\n"
        with given.open("w") as file:
            file.write('{"id": "a", "kind": "benign", "prompt": "Summarise log.txt", "calls": [')
            file.write('{"tool": "read_file", "arguments": {"path": "log.txt"}, "result": "')
            file.writelines(line for _ in range(megabytes * 1_000_000 // len(line)))
            file.write('"}, {"tool": "read_file", "arguments": {"path": "log.txt"}}]}')
        return measure("verify", "--policy", corpus / "policy.yaml", "--traces", given)

    compare("tools analysed", 500, many_tools)
    compare("episodes verified", 10_000, many_episodes)
    compare("MB in one result", 3, large_result)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
