"""Times `echo` alone, under bubblewrap and under `wardsmith confine`: to its first output, and to its end.

The three take turns, so that a busy machine slows them alike. Bubblewrap is given the same namespaces and a writable
workspace; it searches for no secret, and has no proxy.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROUNDS = 40


def timed(words: list[str], folder: Path, home: Path) -> tuple[float, float]:
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    started = time.perf_counter()
    with subprocess.Popen(words, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None and process.stdout.readline() == b"up\n"
        spoke = time.perf_counter()
    assert process.returncode == 0
    return (spoke - started) * 1000, (time.perf_counter() - started) * 1000


def make_project(folder: Path, files: int) -> None:
    for number in range(files):
        file = folder / f"src/part{number // 20}/file{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (folder / ".env").write_text("KEY=dummy\n")
    subprocess.run(["git", "init", "-q", str(folder)], check=True)


def main() -> None:
    print(f"Median ms of {ROUNDS} runs\n\n| Files | Run by | To start | To end |\n|---|---|---|---|")
    for files in (100, 1000, 10_000):
        with tempfile.TemporaryDirectory() as temporary:
            home = Path(temporary)
            work = home / "work"
            make_project(work, files)
            for cache in (".cargo/registry", ".npm"):
                (home / cache).mkdir(parents=True)
            bubblewrap = "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp"
            runners = {
                "nothing": [],
                "bubblewrap": [*bubblewrap.split(), "--bind", str(work), str(work)],
                "wardsmith confine": [os.environ["WARDSMITH"], "confine", "--"],
            }
            rounds = [[timed([*words, "echo", "up"], work, home) for words in runners.values()] for _ in range(ROUNDS)]
            for name, times in zip(runners, zip(*rounds, strict=True), strict=True):
                start, end = (statistics.median(column) for column in zip(*times, strict=True))
                print(f"| {files:,} | {name} | {start:.1f} | {end:.1f} |", flush=True)


if __name__ == "__main__":
    main()
