"""What telemetry costs: the same load on gateways that differ only in their OTEL_* variables, taking turns."""

import os
import statistics
import subprocess
from collections import Counter
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from load import start, wrk
from rig import cpu_seconds

CALLERS = 32
ROUNDS = int(os.environ.get("ROUNDS", "12"))
SECONDS = 2
TENTH = {"OTEL_TRACES_SAMPLER": "parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0.1"}
ONLY_TRACES = {"OTEL_METRICS_EXPORTER": "none", "OTEL_LOGS_EXPORTER": "none"}
SETTINGS = {
    "Off": {"OTEL_SDK_DISABLED": "true"},
    "Traces, a tenth sampled": TENTH | ONLY_TRACES,
    "Traces, all sampled": ONLY_TRACES,
    "Traces, a tenth sampled; metrics; a log record for each call": TENTH,
}
received: Counter[str] = Counter()


class Collector(BaseHTTPRequestHandler):
    """Counts bytes by the first part of the path. A real one would be on another machine, so this does no more."""

    def do_POST(self) -> None:
        received[self.path.split("/")[1]] += len(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    process.wait()


def main() -> None:
    collector = ThreadingHTTPServer(("127.0.0.1", 0), Collector)
    Thread(target=collector.serve_forever, daemon=True).start()
    rates: list[list[float]] = [[] for _ in SETTINGS]
    calls = [0] * len(SETTINGS)
    with ExitStack() as stack:
        sides = []
        for number, variables in enumerate(SETTINGS.values()):
            # Short delays keep each side's export within its own turn.
            shared = {"OTEL_BSP_SCHEDULE_DELAY": "200", "OTEL_BLRP_SCHEDULE_DELAY": "200"}
            shared["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{collector.server_port}/{number}"
            process, url = start(Path(stack.enter_context(TemporaryDirectory())), CALLERS, shared | variables)
            stack.callback(end, process)
            wrk(url, CALLERS, 1, first_order=0)
            sides.append((process, url, cpu_seconds(process.pid)))
        for turn in range(ROUNDS):
            for step in range(len(sides)):
                side = (turn + step) % len(sides)
                run = wrk(sides[side][1], CALLERS, SECONDS, first_order=(turn + 1) * 1_000_000)
                if run["failed"] or not run["answered"]:
                    raise SystemExit(f"calls failed: {run}")
                rates[side].append(run["answered"] / run["microseconds"] * 1e6)
                calls[side] += run["answered"]
        cpu = [cpu_seconds(process.pid) - before for process, _, before in sides]

    if [bool(received[str(side)]) for side in range(len(SETTINGS))] != [name != "Off" for name in SETTINGS]:
        raise SystemExit(f"the wrong sides exported: {received}")
    print(f"{CALLERS} callers over HTTP; medians of {ROUNDS} turns of {SECONDS} s\n")
    print("| Telemetry | Calls | Calls a second | Against off (quartiles) | CPU a call, µs | Bytes exported a call |")
    print("|---|---|---|---|---|---|")
    for side, name in enumerate(SETTINGS):
        low, middle, high = statistics.quantiles(on / off for on, off in zip(rates[side], rates[0], strict=True))
        print(
            f"| {name} | {calls[side]} | {statistics.median(rates[side]):.0f} | {middle:.2f} ({low:.2f} to {high:.2f}) "
            f"| {cpu[side] / calls[side] * 1e6:.0f} | {received[str(side)] / calls[side]:.0f} |"
        )
    print()


main()
