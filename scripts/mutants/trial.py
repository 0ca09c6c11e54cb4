"""Builds a copy with every change in it, finds the tests that reach each, and runs those with that change on."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from rewrite import Change, Rewriter

DECIDING = {
    "policy": ["decide/*", "effects/*", "intake/*", "state/*", "origin.rs", "lookups.rs", "places.rs", "planted.rs"]
    + ["spending.rs"],
    "warrant": ["cache.rs", "chain.rs", "delegation.rs", "grant.rs", "proof.rs", "serial.rs", "verdict.rs"]
    + ["verifier.rs", "constraint/narrowing.rs"],
}
SUITES = ["decision", "analysis", "warrants"]
OFTEN_RUN = [f"wardsmith-{name}" for name in ("core", "effects", "intent", "policy", "checkpoint", "lab", "scan")]
COPY = Path("target/mutants/copy").resolve()


@dataclass
class Test:
    program: str
    name: str
    seconds: float = 0
    reaches: frozenset[int] = frozenset()
    caught: list[Change] = field(default_factory=list)

    def passes(self, limit: float, **variables: str) -> bool:
        words, env = [self.program, "--exact", self.name], os.environ | variables
        try:
            return subprocess.run(words, env=env, capture_output=True, timeout=limit, cwd=COPY).returncode == 0
        except subprocess.TimeoutExpired:
            return False


def copy_with_changes() -> list[Change]:
    shutil.rmtree(COPY, ignore_errors=True)
    for name in subprocess.check_output(["git", "ls-files"], text=True).splitlines():
        (COPY / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(name, COPY / name)
    rewriter = Rewriter()
    for crate, globs in DECIDING.items():
        folder = Path("crates", crate, "src")
        for file in sorted(file for glob in globs for file in folder.glob(glob)):
            (COPY / file).write_text(rewriter.source(file))
        shutil.copy(Path(__file__).with_name("switch.rs"), COPY / folder)
        (COPY / folder / "lib.rs").write_text((folder / "lib.rs").read_text() + "mod switch;\n")
    return rewriter.changes


def build() -> list[Test]:
    words = ["cargo", "test", "--workspace", "--no-run", "--message-format=json", *(f"--test={s}" for s in SUITES)]
    # Each test runs many times. Other settings also keep these builds apart from the checkout's own.
    quick = [f"--config=profile.dev.package.{name}.opt-level=1" for name in OFTEN_RUN]
    env = os.environ | {"CARGO_TARGET_DIR": str(Path("target").resolve()), "CARGO_INCREMENTAL": "0"}
    done = subprocess.run(words + quick, cwd=COPY, env=env, stdout=subprocess.PIPE, text=True)
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    if done.returncode:
        said = [message["message"] for message in messages if message["reason"] == "compiler-message"]
        sys.exit("".join(one["rendered"] for one in said if one["level"] == "error"))
    tests = []
    for program in filter(None, (message.get("executable") for message in messages)):
        listed = subprocess.check_output([program, "--list", "--format=terse"], text=True)
        tests += [Test(program, line.removesuffix(": test")) for line in listed.splitlines()]
    return tests


def survey(test: Test) -> None:
    with tempfile.NamedTemporaryFile("r") as reached:
        started = time.monotonic()
        if not test.passes(600, REACHED=reached.name):
            sys.exit(f"{test.name} fails with no change on")
        test.seconds, test.reaches = time.monotonic() - started, frozenset(map(int, reached))


def fate(number: int, change: Change, tests: list[Test], budget: float) -> str:
    # A test that has caught a change nearby is the likeliest to catch this one.
    def promise(test: Test) -> float:
        near = sum(1 / (10 + abs(other.line - change.line)) for other in test.caught if other.file == change.file)
        return (0.1 * near + 1 / len(test.reaches) / 10) / (0.05 + test.seconds) ** 0.5

    reaching = sorted((test for test in tests if number in test.reaches), key=promise, reverse=True)
    is_whole = True
    for test in reaching:
        if test.seconds > budget and test is not reaching[0]:
            is_whole = False
            continue
        budget -= test.seconds
        if not test.passes(10 + 10 * test.seconds, MUTANT=str(number)):
            test.caught.append(change)
            return "caught"
    return "never reached" if not reaching else "survived" if is_whole else "outlasted the time"


def main() -> None:
    budget = float(sys.argv[1]) if sys.argv[1:] else 5
    earlier = {line.partition(": ")[2] for line in Path(sys.argv[2]).read_text().splitlines()} if sys.argv[2:] else None
    changes, tests = copy_with_changes(), build()
    chosen = [at for at, change in enumerate(changes) if earlier is None or str(change) in earlier]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(survey, tests))
        print(f"{len(chosen)} changes; {len(tests)} tests take {sum(test.seconds for test in tests):.0f} s", flush=True)
        counts: Counter[str] = Counter()
        for at, outcome in zip(chosen, pool.map(lambda at: fate(at, changes[at], tests, budget), chosen), strict=True):
            counts[outcome] += 1
            if outcome != "caught":
                print(f"{outcome}: {changes[at]}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))


if __name__ == "__main__":
    main()
