"""What the parts of the benchmark share: a bare stdio client, a gateway's files, and a process's figures."""

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
Json = dict[str, Any]


@dataclass
class Workload:
    """One tool of one server, what the policy says of it, and its `n`th call with a text that the answer has."""

    name: str
    server: list[str]
    tool: str
    spec: Json
    call: Callable[[int], tuple[Json, str]]

    def request(self, number: int) -> tuple[bytes, bytes]:
        arguments, expected = self.call(number)
        return encode(number, "tools/call", {"name": self.tool, "arguments": arguments}), expected.encode()


ORDERS = Workload(
    "minimal server",
    [sys.executable, str(HERE / "server.py")],
    "get_order",
    {"effects": ["read"], "arguments": {"order": {"role": "id"}}, "result": {"trust": "records"}},
    lambda number: ({"order": number}, f"buyer{number}@"),
)


def encode(identity: int | str, method: str, params: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": identity, "method": method, "params": params}).encode() + b"\n"


class Client:
    """Starts a stdio server and shakes hands. It parses nothing while the clock runs."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        about = {"name": "bench", "version": "1"}
        self.ask("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about})
        self.send(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        self.tools: list[Json] = self.ask("tools/list", {})["tools"]

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.input.close()
        self.process.wait(30)

    def send(self, lines: bytes) -> None:
        self.input.write(lines)
        self.input.flush()

    def receive(self) -> bytes:
        """The next response. Notifications are passed over."""
        while line := self.output.readline():
            if b'"method"' not in line:
                return line
        raise SystemExit(f"{self.process.args!r} ended early")

    def ask(self, method: str, params: Json) -> Any:
        self.send(encode(method, method, params))
        return json.loads(self.receive())["result"]

    def round_trip(self, request: bytes, expected: bytes) -> float:
        """In microseconds. A refusal would be quick, so only the server's own answer counts."""
        began = time.perf_counter_ns()
        self.send(request)
        reply = self.receive()
        took = time.perf_counter_ns() - began
        if expected not in reply:
            raise SystemExit(f"{self.process.args!r} did not pass a call on: {reply!r}")
        return took / 1000


def gateway(folder: Path, workload: Workload) -> list[str]:
    """Writes a policy for the workload, and gives the start of a command that enforces it."""
    with Client(workload.server) as direct:
        definition = next(tool for tool in direct.tools if tool["name"] == workload.tool)
    canonical = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    pin = {"name": workload.tool, "sha256": sha256(canonical), "definition": definition}
    (folder / "tools.lock.json").write_text(json.dumps({"version": 1, "tools": [pin]}))
    (folder / "policy.yaml").write_text(json.dumps({"version": 1, "tools": {workload.tool: workload.spec}}))
    files = {"--policy": "policy.yaml", "--state": "state.db", "--audit-log": "audit.jsonl"}
    return [os.environ["WARDSMITH"], "gateway", *(f"{flag}={folder / name}" for flag, name in files.items())]


def require_audited(folder: Path, calls: int) -> None:
    with (folder / "audit.jsonl").open("rb") as log:
        allowed = sum(b'"decision":"allow"' in line for line in log)
    if allowed < calls:
        raise SystemExit(f"only {allowed} of {calls} calls are in the audit log")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def megabytes(pid: int, field: str = "VmRSS") -> float:
    """Resident memory: all of it now, its `RssAnon` part that no file backs, or its peak, `VmHWM`."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
