// Two gateways, two issuers, their servers and Redis. Each can be killed, and comes back by itself.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WARDSMITH, eventually, freePort, readLines, scratch, sha256, start, stop, write, writePolicy } from "../mcp/harness.mjs";
import { DEFINITIONS, POLICY, TEMPLATE } from "./tools.mjs";
import { ISSUER_TOKEN, Warrants, newKey } from "./warrants.mjs";

export const TOKEN = "token-of-the-fault-test";
/** How many seconds a revocation list lasts. */
export const LIST_AGE = 6;
const BANK = [process.execPath, join(import.meta.dirname, "bank.mjs"), scratch];

class Service {
  constructor(readiness, ...command) {
    Object.assign(this, { readiness, command });
  }

  /** A gateway or issuer will not start while Redis is down, so this tries until it does. */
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

/** The newest of those. A gateway starts it again by itself. */
export const localServer = {
  async kill() {
    await eventually(() => localServers().length > 0);
    for (const pid of localServers().slice(-1)) await start("sh", "-c", `kill -KILL ${pid}`).ended;
  },
  start() {},
};

async function startIssuers(state) {
  const callers = { application: { token_sha256: sha256(ISSUER_TOKEN), templates: { task: write("task.yaml", TEMPLATE) } } };
  const config = write("issuer.yaml", { version: 1, key: "root.key", state, tools: "policy/tools.lock.json", callers });
  const issuers = [];
  for (const port of [await freePort(), await freePort()]) {
    const issuer = new Service("listening on", WARDSMITH, "issuer", "--config", config, "--port", port);
    await issuer.start();
    issuers.push(Object.assign(issuer, { url: `http://127.0.0.1:${port}` }));
  }
  return issuers;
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
  const [policy, state, root] = [writePolicy(POLICY, DEFINITIONS), `redis://127.0.0.1:${redisPort}`, await newKey("root.key")];
  const issuers = await startIssuers(state);
  const service = {
    version: 1,
    callers: [{ name: "load", token_sha256: sha256(TOKEN) }],
    conversation_header: "X-Conversation",
    warrants: { roots: [root], revocations: issuers.map(({ url }) => `${url}/v1/revocations`), max_list_age: LIST_AGE },
  };
  const options = [
    ["--policy", policy],
    ["--servers", write("servers.json", { mcpServers })],
    ["--config", write("service.yaml", service)],
    ["--state", state],
  ].flat();
  const replicas = [];
  for (const number of [1, 2]) {
    const [port, log] = [await freePort(), join(scratch, `audit-${number}.jsonl`)];
    const replica = new Service("listening on", WARDSMITH, "gateway", options, "--audit-log", log, "--port", port);
    await replica.start();
    replicas.push(Object.assign(replica, { log, url: `http://127.0.0.1:${port}/mcp` }));
  }
  const warrants = new Warrants(issuers.map(({ url }) => url), await newKey("agent.key"));
  return { redis, remote, replicas, issuers, warrants, state };
}
