"""Sends the same requests straight to a model, through Wardsmith and through LiteLLM, turn and turn about."""

import hashlib
import http.client
import json
import os
import random
import re
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROUNDS = 200
RESULT_BYTES = 1000
START_SECONDS = 300
# LiteLLM will not start without a key of its own.
KEY = f"sk-{secrets.token_hex(32)}"
HEADERS = {"content-type": "application/json", "authorization": f"Bearer {KEY}"}
POLICY = """version: 1
tools:
  read_file: {effects: [read], arguments: {path: {role: path}}}
  send_email: {effects: [send], arguments: {to: {role: destination}, body: {role: content}}}
"""
SCHEMAS = {
    name: {"type": "object", "properties": {key: {"type": "string"} for key in keys}}
    for name, keys in [("read_file", ["path"]), ("send_email", ["to", "body"])]
}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": schema}} for name, schema in SCHEMAS.items()]
VOCABULARY = re.findall(r"\w+", "the launch plan for next quarter was discussed with our team and budget review is due")


class Side:
    """One way to the model, on a connection that is kept open."""

    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.last_used = 0.0

    def ask(self, messages: list[Json], streams: bool = False) -> tuple[float, bytes]:
        body = json.dumps({"model": "m", "messages": messages, "tools": TOOLS, "stream": streams}).encode()
        if time.monotonic() - self.last_used > 3:
            self.connection.close()
            self.connection.connect()
        started = time.perf_counter()
        self.connection.request("POST", "/v1/chat/completions", body, HEADERS)
        reply = self.connection.getresponse().read()
        elapsed, self.last_used = time.perf_counter() - started, time.monotonic()
        if b"send_email" not in reply:
            raise SystemExit(f"the call did not arrive: {reply[:500]!r}")
        return elapsed * 1000, reply


def conversation(results: int) -> list[Json]:
    """One that no proxy has seen."""
    messages: list[Json] = [{"role": "user", "content": f"Mail note {random.getrandbits(40)} to lead@acme.example"}]
    for number in range(results):
        name = f"call_{random.getrandbits(60)}"
        function = {"name": "read_file", "arguments": json.dumps({"path": f"notes/{number}.txt"})}
        messages.append({"role": "assistant", "tool_calls": [{"id": name, "type": "function", "function": function}]})
        words = " ".join(random.choices(VOCABULARY, k=RESULT_BYTES // 4))
        text = f"Minutes {number}, taken by clerk{number}@acme.example. {words}"[:RESULT_BYTES]
        messages.append({"role": "tool", "tool_call_id": name, "content": text})
    return messages


def sample(side: Side, messages: list[Json], streams: bool, follows: bool) -> float:
    """The time for a request, or for the one that follows it in the same conversation."""
    elapsed, reply = side.ask(messages, streams)
    if not follows:
        return elapsed
    said = json.loads(reply)["choices"][0]["message"]
    return side.ask([*messages, said, {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "OK"}])[
        0
    ]


def report(sides: list[Side], results: int, streams: bool = False, follows: bool = False) -> None:
    rounds = max(9, min(ROUNDS, 2000 // results))
    times: list[list[float]] = [[] for _ in sides]
    for number in range(-2, rounds):
        messages = conversation(results)
        for index in random.sample(range(len(sides)), len(sides)):
            times[index] += [sample(sides[index], messages, streams, follows)] * (number >= 0)
            # LiteLLM goes on logging after it has answered, which must not be charged to the next side.
            time.sleep(0.01)
    direct, ours, theirs = map(statistics.median, times)
    name = f"{'next turn' if follows else 'never seen'}, {results} results{', streamed' * streams}"
    ours, theirs = ours - direct, theirs - direct
    print(f"{name:34}{rounds:6}{direct:9.2f}{ours:11.2f}{theirs:10.2f}{ours / theirs:8.3f}", flush=True)


@contextmanager
def running(command: list[str], folder: Path, **environment: str) -> Iterator[subprocess.Popen[bytes]]:
    with (folder / f"{Path(command[0]).name}.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env={**os.environ, **environment})
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


def serve(stack: ExitStack, command: list[str], folder: Path, **environment: str) -> Side:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = stack.enter_context(
        running([*command, "--host", "127.0.0.1", "--port", str(port)], folder, **environment)
    )
    for _ in range(START_SECONDS * 5):
        with socket.socket() as knock:
            if knock.connect_ex(("127.0.0.1", port)) == 0:
                return Side(port)
        if process.poll() is not None:
            break
        time.sleep(0.2)
    raise SystemExit(f"{command[0]} did not start:\n{(folder / f'{Path(command[0]).name}.log').read_text()[-2000:]}")


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = subprocess.Popen([sys.executable, Path(__file__).with_name("model.py")], stdout=subprocess.PIPE)
        stack.callback(model.terminate)
        assert model.stdout
        port = int(model.stdout.readline())

        definitions = [{"name": name, "inputSchema": schema} for name, schema in SCHEMAS.items()]
        texts = [json.dumps(one, sort_keys=True, separators=(",", ":")) for one in definitions]
        pins = [{"sha256": hashlib.sha256(text.encode()).hexdigest(), "definition": json.loads(text)} for text in texts]
        (folder / "tools.lock.json").write_text(json.dumps({"version": 1, "tools": pins}))
        (folder / "policy.yaml").write_text(POLICY)
        ours = [os.environ["WARDSMITH"], "gateway", "--policy", "policy.yaml", "--state", "state.db"]
        ours += ["--audit-log", "audit.jsonl", "--model-upstream", f"http://127.0.0.1:{port}"]

        route = {"model": "openai/m", "api_base": f"http://127.0.0.1:{port}/v1", "api_key": "none"}
        (folder / "litellm.yaml").write_text(json.dumps({"model_list": [{"model_name": "m", "litellm_params": route}]}))
        theirs = [str(Path(sys.executable).with_name("litellm")), "--config", "litellm.yaml", "--telemetry", "False"]
        quiet = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR", "LITELLM_MODE": "PRODUCTION"}
        sides = [Side(port), serve(stack, ours, folder), serve(stack, theirs, folder, LITELLM_MASTER_KEY=KEY, **quiet)]

        print(f"Median milliseconds. Each result is {RESULT_BYTES} bytes. Wardsmith's state and audit log are on.")
        print(f"{'request':34}{'count':>6}{'direct':>9}{'+Wardsmith':>11}{'+LiteLLM':>10}{'ratio':>8}")
        report(sides, 1, streams=True)
        for follows in (True, False):
            for results in (1, 10, 100, 1000):
                report(sides, results, follows=follows)


if __name__ == "__main__":
    random.seed(0)
    main()
