// Two gateway replicas, their servers and Redis. Each can be killed, and comes back by itself.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WARDSMITH, readLines, scratch, sha256, start, stop, write, writePolicy } from "../mcp/harness.mjs";
import { DEFINITIONS, POLICY } from "./tools.mjs";

export const TOKEN = "token-of-the-fault-test";
const BANK = [process.execPath, join(import.meta.dirname, "bank.mjs"), scratch];

/** A port below the range that outgoing connections take theirs from, so that it is still free after a kill. */
async function freePort() {
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    const probe = createServer().listen(port, "127.0.0.1");
    if (!(await once(probe, "listening").catch(() => false))) continue;
    await once(probe.close(), "close");
    return port;
  }
}

class Service {
  constructor(readiness, ...command) {
    Object.assign(this, { readiness, command });
  }

  /** A gateway will not start while Redis is down, so this tries until it does. */
  async start() {
    for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
      if (this.child?.exitCode !== null || this.child.signalCode) this.child = start(...this.command);
      if (this.child.output.includes(this.readiness)) return;
    }
    throw new Error(`${this.command[0]} does not start:\n${this.child.output}`);
  }

  kill() {
    return stop(this.child, "SIGKILL");
  }
}

/** The servers that the gateways started and that still run. A pid counts only while its command names this run. */
export function localServers() {
  return readLines(join(scratch, "pids.jsonl")).filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `${BANK.join("\0")}\0`;
    } catch {
      return false;
    }
  });
}

/** With `forgetful`, Redis keeps nothing across a kill. */
export async function startCluster({ forgetful }) {
  const [redisPort, bankPort] = [await freePort(), await freePort()];
  const keeping = ["--dir", scratch, "--save", "", "--appendonly", forgetful ? "no" : "yes", "--appendfsync", "always"];
  const redis = new Service("Ready to accept", "redis-server", "--bind", "127.0.0.1", "--port", redisPort, keeping);
  const remote = new Service("listening on", ...BANK, bankPort);
  await Promise.all([redis.start(), remote.start()]);

  write("pids.jsonl", "");
  const mcpServers = { local: { command: BANK[0], args: BANK.slice(1) }, remote: { url: `http://127.0.0.1:${bankPort}/mcp` } };
  for (const server of Object.values(mcpServers)) server.shared = true;
  const service = { version: 1, callers: [{ name: "load", token_sha256: sha256(TOKEN) }], conversation_header: "X-Conversation" };
  const options = [
    ["--policy", writePolicy(POLICY, DEFINITIONS)],
    ["--servers", write("servers.json", { mcpServers })],
    ["--config", write("service.yaml", service)],
    ["--state", `redis://127.0.0.1:${redisPort}`],
  ].flat();
  const replicas = [];
  for (const number of [1, 2]) {
    const [port, log] = [await freePort(), join(scratch, `audit-${number}.jsonl`)];
    const replica = new Service("listening on", WARDSMITH, "gateway", options, "--audit-log", log, "--port", port);
    await replica.start();
    replicas.push(Object.assign(replica, { log, url: `http://127.0.0.1:${port}/mcp` }));
  }
  return { redis, remote, replicas };
}
