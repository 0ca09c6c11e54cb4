// What the drivers share: a scratch folder, child processes that end with the driver, and a count of checks.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const WARDSMITH = resolve(process.env.WARDSMITH ?? "target/debug/wardsmith");
export const scratch = mkdtempSync(join(tmpdir(), "wardsmith-peers-"));

const children = new Set();

process.on("exit", (status) => {
  for (const child of children) child.kill();
  if (status === 0) rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  else console.error(`The run's files are kept in ${scratch}`);
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Starts a program whose home is the scratch folder. `output` gathers what it prints; `ended` gives its status. */
export const start = (program, ...args) => startWith({}, program, ...args);

/** The same, with more variables. */
export function startWith(variables, program, ...args) {
  const child = spawn(program, args.flat().map(String), { env: { ...process.env, HOME: scratch, ...variables } });
  children.add(child);
  child.output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (bytes) => (child.output += bytes));
  child.ended = new Promise((done) => child.on("close", done)).finally(() => children.delete(child));
  return child;
}

/** Starts a server, and waits until it prints the address that it listens on. */
export function listening(program, ...args) {
  const child = start(program, ...args);
  return new Promise((resolve, reject) => {
    const look = () => {
      child.url = /listening on (http:\S+\/mcp)/.exec(child.output)?.[1];
      if (!child.url) return;
      child.stderr.off("data", look);
      resolve(child);
    };
    child.stderr.on("data", look);
    child.ended.then(() => reject(new Error(`${program} ended before it listened:\n${child.output}`)));
  });
}

/** A port below the range that outgoing connections take theirs from, so that it is still free after a kill. */
export async function freePort() {
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    const probe = createServer().listen(port, "127.0.0.1");
    if (!(await once(probe, "listening").catch(() => false))) continue;
    await once(probe.close(), "close");
    return port;
  }
}

/** Whether something comes to hold within half a minute. */
export async function eventually(test) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(100)) if (await test()) return true;
  return false;
}

export function stop(child, signal) {
  child.kill(signal);
  return child.ended;
}

/** Writes a file in the scratch folder, as JSON unless it is text, and gives its path. */
export function write(name, content) {
  const path = join(scratch, name);
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  return path;
}

/** The lines of a JSON Lines file. */
export const readLines = (path) => readFileSync(path, "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));

export const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** The digest of compact JSON with sorted keys, as locks and the audit log have it. */
export function digest(value) {
  const sorted = (_, part) =>
    part?.constructor === Object ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return sha256(JSON.stringify(value, sorted));
}

/** Writes a policy, and beside it the lock that pins these definitions. */
export function writePolicy(policy, definitions) {
  const pins = definitions.map((definition) => ({ name: definition.name, sha256: digest(definition), definition }));
  write("policy/tools.lock.json", { version: 1, tools: pins });
  return write("policy/policy.yaml", policy);
}

const counts = { passed: 0, failed: 0 };

export function check(holds, claim, ...details) {
  counts[holds ? "passed" : "failed"] += 1;
  console.log(holds ? "ok    " : "FAILED", claim, ...(holds ? [] : details));
}

export function conclude(name) {
  console.log(`${name}: ${counts.passed} passed, ${counts.failed} failed`);
  process.exit(counts.failed === 0 && counts.passed > 0 ? 0 : 1);
}
