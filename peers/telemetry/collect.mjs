// A gateway exports to a real collector, which demands a token. What arrived is read off the collector's screen.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DEFINITIONS, POLICY } from "../faults/tools.mjs";
import { WARDSMITH, check, conclude, eventually, freePort, listening, scratch, startWith, stop, write, writePolicy } from "../mcp/harness.mjs";

const [TRACE, REVISION] = ["4bf92f3577b34da6a3ce929d0e0e4736", "2026-07-28"];
const tmux = (...args) => execFileSync("tmux", ["-S", join(scratch, "tmux"), ...args], { encoding: "utf8", env: { ...process.env, HOME: scratch } });
const port = await freePort();
const collector = `AUTH_TOKEN=collector-token otel-tui --host 127.0.0.1 --http ${port} --grpc ${await freePort()} --disable-internal-metrics`;

const bank = await listening(process.execPath, join(import.meta.dirname, "../faults/bank.mjs"), scratch, await freePort());
const variables = {
  OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`,
  OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20collector-token",
  OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
  OTEL_SERVICE_NAME: "tools-east",
  OTEL_BSP_SCHEDULE_DELAY: "100",
};
const servers = write("servers.json", { mcpServers: { remote: { url: bank.url } } });
const gatewayPort = await freePort();
const gateway = startWith(variables, WARDSMITH, "gateway", "--policy", writePolicy(POLICY, DEFINITIONS), "--servers", servers, "--port", gatewayPort);
await eventually(() => gateway.output.includes("listening on"));

async function passes(name) {
  const _meta = { "io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {}, traceparent: `00-${TRACE}-00f067aa0ba902b7-01` };
  const headers = { "content-type": "application/json", "mcp-protocol-version": REVISION, "mcp-method": "tools/call", "mcp-name": name };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: { serial: 1 }, _meta } });
  return !(await (await fetch(`http://127.0.0.1:${gatewayPort}/mcp`, { method: "POST", headers, body })).json()).result.isError;
}

check(await passes("remote__pay"), "a call passes while the collector is down");
tmux("new-session", "-d", "-x", "320", "-y", "120", collector);
process.prependListener("exit", () => tmux("kill-server"));
await eventually(() => fetch(variables.OTEL_EXPORTER_OTLP_ENDPOINT).catch(() => false));
check((await passes("remote__lookup")) && !(await passes("remote__wipe")), "with it up, one call passes and one is denied");
check((await stop(gateway, "SIGTERM")) === 0 && !gateway.output.includes("collector-token"), "the gateway stops cleanly, and logs no credential", gateway.output);

async function shows(claim, ...texts) {
  const screen = () => tmux("capture-pane", "-p");
  check(await eventually(() => texts.every((text) => screen().includes(text))), claim, screen().replace(/ {2,}|[─═]{2,}/g, " "));
  tmux("send-keys", "Tab");
}
await shows("the collector has the spans, in the caller's trace", "tools-east", "tools/call remote__", TRACE);
await shows("and the metrics", "mcp.server.operation.duration", "mcp.client.operation.duration", "wardsmith.decisions");
await shows("and a log record of each decision", "decision allow remote__lookup", "decision deny remote__wipe no-wiping", TRACE);
conclude("telemetry");
