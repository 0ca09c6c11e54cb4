// Runs the official MCP conformance suite against the fixture server, direct and through the gateway, and requires the
// same result from every check. The gateway enforces a policy throughout, with state and the audit log on.
//
//   node peers/conformance/compare.mjs [PATTERN]     Only the routes whose names match.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { WARDSMITH, check, conclude, listening, readLines, scratch, start, stop, writePolicy } from "../mcp/harness.mjs";
import { tools } from "./fixture/catalog.mjs";
import { HANDSHAKE, STATELESS } from "./fixture/protocol.mjs";

const FIXTURE = [process.execPath, join(import.meta.dirname, "fixture/server.mjs")];
/** Some checks give a server half a second, which a busy machine can miss, so a scenario that differs is run again. */
const RETRIES = 2;

/**
 * Scenarios that ask a handshake-era server for what only the stateless era has: the tasks extension, questions under
 * keys that the server chose, and several questions in one message.
 */
const UNBRIDGEABLE = /^tasks-|^input-required-result-(basic-elicitation|ignore-extra-params|multiple-input-requests)$/;

const definitions = tools.map((tool) => tool.definition);
const reads = { effects: ["read"], result: { trust: "untrusted", sensitivity: "public" } };
const policy = writePolicy({ version: 1, tools: Object.fromEntries(definitions.map(({ name }) => [name, reads])) }, definitions);
let runs = 0;

/** Each scenario's checks, without those that only log a message. */
async function suite(url, ...selection) {
  const folder = join(scratch, `results-${++runs}`);
  await start("conformance", "server", "--url", url, "--output-dir", folder, "--timeout", 20_000, selection).ended;
  const results = readdirSync(folder).map((name) => [
    /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(name)[1],
    JSON.parse(readFileSync(join(folder, name, "checks.json"))).filter(({ status }) => status !== "INFO"),
  ]);
  return new Map(results);
}

const outcome = (checks = []) => checks.map(({ id, status }) => `${id} ${status}`).sort().join();
const faults = (checks = []) =>
  checks.filter(({ status }) => status !== "SUCCESS").map(({ id, status, errorMessage }) => `${id} ${status}: ${errorMessage}`);

/** The scenarios that are still not as `wanted` after their retries, as text. */
async function failures(url, revision, results, scenarios, isWanted) {
  const found = [];
  for (const scenario of scenarios) {
    for (let tries = 0; tries < RETRIES && !isWanted(scenario); tries++) {
      console.error(`running ${scenario} again`);
      results.set(scenario, (await suite(url, "--scenario", scenario, "--spec-version", revision, "--force")).get(scenario));
    }
    if (!isWanted(scenario)) found.push(`\n  ${scenario}`, ...faults(results.get(scenario)).map((fault) => `\n    ${fault}`));
  }
  return found;
}

async function direct(revision) {
  const server = await listening(...FIXTURE, "http");
  const results = await suite(server.url, "--requirements", revision);
  const passes = (scenario) => results.get(scenario)?.every(({ status }) => ["SUCCESS", "SKIPPED"].includes(status));
  const failed = await failures(server.url, revision, results, results.keys(), passes);
  check(results.size >= 30 && failed.length === 0, `${revision} direct: all ${results.size} scenarios pass`, ...failed);
  await stop(server);
  return results;
}

async function throughGateway(route, { revision, transport, upstream }, expected) {
  const server = transport === "http" ? await listening(...FIXTURE, "http", upstream) : undefined;
  const log = join(scratch, `audit-${++runs}.jsonl`);
  const files = ["--policy", policy, "--state", join(scratch, `state-${runs}.db`), "--audit-log", log];
  const behind = server ? ["--mcp-url", server.url] : ["--", ...FIXTURE, "stdio", upstream];
  const gateway = await listening(WARDSMITH, "gateway", files, "--port", 0, behind);

  const results = await suite(gateway.url, "--requirements", revision);
  const compared = [...expected.keys()].filter((name) => upstream === STATELESS || !UNBRIDGEABLE.test(name));
  const isSame = (scenario) => outcome(results.get(scenario)) === outcome(expected.get(scenario));
  const different = await failures(gateway.url, revision, results, compared, isSame);
  const checks = compared.flatMap((scenario) => expected.get(scenario)).length;
  check(different.length === 0, `${route}: ${compared.length} scenarios, ${checks} checks, the same as direct`, ...different);
  await Promise.all([gateway, server].filter(Boolean).map((child) => stop(child)));
  check(readLines(log).some(({ tool }) => tool === "test_simple_text"), `${route}: the calls met the checkpoint`);
}

const chosen = new RegExp(process.argv[2] ?? "");
for (const revision of [HANDSHAKE, STATELESS]) {
  let expected;
  for (const upstream of [HANDSHAKE, STATELESS]) {
    for (const transport of ["http", "stdio"]) {
      const route = `${revision} to a ${upstream} server over ${transport}`;
      if (chosen.test(route)) await throughGateway(route, { revision, transport, upstream }, (expected ??= await direct(revision)));
    }
  }
}
conclude("conformance");
