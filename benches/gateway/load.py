"""Many callers at once over HTTP on loopback, each with a token and a scope, in front of one shared server."""

import json
import os
import re
import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from rig import HERE, ORDERS, Json, cpu_seconds, gateway, megabytes, require_audited, sha256

WARM_UP_SECONDS = 2
SECONDS = 10


def start(folder: Path, callers: int, variables: dict[str, str]) -> tuple[subprocess.Popen[bytes], str]:
    known = [{"name": f"caller-{n}", "token_sha256": sha256(f"token-of-caller-{n}")} for n in range(callers)]
    server = {"command": ORDERS.server[0], "args": ORDERS.server[1:], "shared": True, "prefix": ""}
    config, servers, log = folder / "service.yaml", folder / "servers.json", folder / "log"
    config.write_text(json.dumps({"version": 1, "callers": known}))
    servers.write_text(json.dumps({"mcpServers": {"orders": server}}))
    command = [*gateway(folder, ORDERS), f"--config={config}", f"--servers={servers}", "--port=0"]
    with log.open("w") as errors:
        process = subprocess.Popen(command, stderr=errors, env=os.environ | variables)
    while not (listening := re.search(r"listening on (\S+/mcp)", log.read_text())):
        if process.poll() is not None:
            raise SystemExit(log.read_text())
        time.sleep(0.05)
    return process, listening[1]


def wrk(url: str, callers: int, seconds: int, first_order: int) -> Json:
    options = ["--threads=1", f"--connections={callers}", f"--duration={seconds}", f"--timeout={SECONDS}"]
    command = ["wrk", *options, f"--script={HERE / 'callers.lua'}", url, "--", str(callers), str(first_order)]
    return dict(json.loads(subprocess.check_output(command).splitlines()[-1]))


def measure(folder: Path, callers: int) -> None:
    process, url = start(folder, callers, {})
    try:
        idle = megabytes(process.pid)
        wrk(url, callers, WARM_UP_SECONDS, first_order=0)
        before = cpu_seconds(process.pid)
        run = wrk(url, callers, SECONDS, first_order=1_000_000)
        cpu, peak = cpu_seconds(process.pid) - before, megabytes(process.pid, "VmHWM")
    finally:
        process.terminate()
        process.wait()
    if not run["answered"]:
        raise SystemExit(f"no call was answered: {run}")
    require_audited(folder, run["answered"])
    print(
        f"| {callers} | {run['answered'] / run['microseconds'] * 1e6:.0f} | {run['p50'] / 1000:.1f} "
        f"| {run['p99'] / 1000:.1f} | {run['failed']} of {run['answered'] + run['failed']} "
        f"| {cpu / run['answered'] * 1e6:.0f} | {idle:.1f} | {peak:.1f} |",
        flush=True,
    )


def main() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(f"Callers over HTTP for {SECONDS} s, each sending its next call as soon as it has an answer\n")
    print("| Callers | Calls a second | Median, ms | p99, ms | Failed | CPU a call, µs | Idle, MB | Peak, MB |")
    print("|---|---|---|---|---|---|---|---|")
    for callers in [100, 1000]:
        with TemporaryDirectory() as folder:
            measure(Path(folder), callers)
    print()


if __name__ == "__main__":
    main()
