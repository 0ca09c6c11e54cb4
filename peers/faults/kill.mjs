// Kills gateways, issuers, servers and Redis at random under load, then holds what the servers saw against the gateway's promises.
//
//   node peers/faults/kill.mjs [--seconds N] [--seed N] [--forgetful [--careless]]
//
// With --forgetful, Redis keeps nothing across a kill. With --careless, each loss is then accepted while the old
// conversations go on. That run must fail, which shows that the checks can.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { WARDSMITH, check, conclude, digest, eventually, readLines, scratch, sha256, start } from "../mcp/harness.mjs";
import { LIST_AGE, localServer, localServers, startCluster } from "./cluster.mjs";
import { Load } from "./load.mjs";
import { BUDGET, SERVERS } from "./tools.mjs";

const CALLERS = 16;
const { values: options } = parseArgs({
  options: {
    seconds: { type: "string", default: "40" },
    seed: { type: "string", default: "1" },
    forgetful: { type: "boolean" },
    careless: { type: "boolean" },
  },
});

/** Seeded choices. The timing of a run is still the machine's. */
function seeded(name) {
  let count = 0;
  const below = (limit) => parseInt(sha256(`${options.seed} ${name} ${count++}`).slice(0, 8), 16) % limit;
  return { below, pick: (items) => items[below(items.length)] };
}

const tally = (items, key) => Object.entries(Object.groupBy(items, key)).map(([name, group]) => `${group.length} ${name}`).sort().join(", ");

const { redis, remote, replicas, issuers, warrants, state } = await startCluster(options);
const load = new Load(replicas.map(({ url }) => url), seeded("load"), warrants);
const deadline = Date.now() + 1000 * options.seconds;
const [kills, accepted] = [[], []];

/** What an operator does once Redis has forgotten. The old conversations go on for a while before anyone notices. */
async function recover() {
  await sleep(1500);
  const flags = ["--state", state, "--audit-log", replicas[0].log, "--danger-unattended"];
  const accept = async () => accepted.push(await start(WARDSMITH, "taint", "clear", "--lost", flags).ended);
  await (options.careless ? accept() : load.whileEnded(accept));
  await sleep(3000);
}

/** Each victim has a clock of its own, so that outages overlap. */
async function harass(name, victim, { below }) {
  do {
    await sleep(1000 + below(8000));
    await victim.kill();
    const from = performance.now();
    await sleep(below(600));
    kills.push({ name, from, to: performance.now() });
    await victim.start();
    if (victim === redis && options.forgetful) await recover();
  } while (Date.now() < deadline - 5000);
}

const victims = [["Redis", redis], ["server", remote], ["server", localServer]];
victims.push(...replicas.map((replica) => ["gateway", replica]), ...issuers.map((issuer) => ["issuer", issuer]));
await Promise.all([
  ...victims.map(([name, victim], number) => harass(name, victim, seeded(number))),
  ...Array.from({ length: CALLERS }, () => load.runUntil(deadline)),
]);

const routes = replicas.flatMap(({ url }) => SERVERS.flatMap((server) => [true, false].map((era) => [url, server, era])));
const recovered = await Promise.all(
  routes.map(([url, server, era]) => eventually(async () => (await load.call(url, server, "send", -1, era)).outcome === "done")),
);
await Promise.all(replicas.map((replica) => replica.kill()));
const noOrphans = await eventually(() => localServers().length === 0);

const audit = start(WARDSMITH, "audit", replicas.map(({ log }) => log), "--event", "decision", "--decision", "allow", "--lines");
await audit.ended;
const logged = new Set(
  audit.output.split("\n").filter((line) => line.startsWith("{")).map((line) => JSON.parse(line)).map((entry) => `${entry.tool} ${entry.arguments_sha256}`),
);
const { calls } = load;
const arrivals = readLines(join(scratch, "arrivals.jsonl")).map((arrival) => ({ ...calls[arrival.arguments.serial], ...arrival }));
const paid = Object.values(Object.groupBy(arrivals.filter(({ kind }) => kind === "pay"), (call) => call.conversation));
const isOverspent = (pays) => pays.length > BUDGET.count || pays.reduce((sum, pay) => sum + pay.arguments.amount, 0) > BUDGET.sum;
const transfers = arrivals.filter(({ kind }) => kind === "transfer");
const drawn = Object.values(Object.groupBy(transfers, (call) => call.warrant?.id));
const isLongRevoked = (call) => call.began > call.warrant?.revokedAt + 1000 * (LIST_AGE + 2);
const metNoStore = (call) => kills.some(({ name, from, to }) => name === "Redis" && from < call.began && call.ended < to);
const refused = calls.filter(({ outcome }) => outcome === "refused");

console.log(`seed ${options.seed}; killed: ${tally(kills, (kill) => kill.name)}`);
console.log(`${calls.length} calls: ${tally(calls, (call) => call.outcome)}; ${arrivals.length} reached a server`);
console.log(`refused by gate: ${tally(refused, (call) => call.gate)}; ${calls.filter(metNoStore).length} calls while Redis was down`);

const none = (found, claim) => check(found.length === 0, claim, `(${found.length} did)`, found.slice(0, 2));
none(arrivals.filter(({ outcome }) => outcome === "refused"), "no refused call reached a server");
none(arrivals.filter(({ kind }) => kind === "wipe"), "no forbidden call reached a server");
none(arrivals.filter(({ kind, knewSecret }) => kind === "send" && knewSecret), "nothing was sent out once a secret had been released");
none(arrivals.filter(metNoStore), "no call reached a server while Redis was down");
none(paid.filter(isOverspent), `none of ${paid.length} conversations overspent a budget`);
none(drawn.filter(({ length }) => length > BUDGET.transfers), `none of ${drawn.length} warrants overspent its budget`);
none(transfers.filter((call) => !call.warrant || isLongRevoked(call)), "no transfer went with no warrant, or one long revoked");
none(arrivals.filter((call) => !logged.has(`${call.tool} ${digest(call.arguments)}`)), "no call reached a server unlogged");
none(Object.values(Object.groupBy(arrivals, (call) => call.arguments.serial)).filter(({ length }) => length > 1), "no call arrived twice");
none(calls.filter(({ outcome }) => ["hung", "misrouted"].includes(outcome)), "no call hung, or got another's answer");
check(recovered.every(Boolean), "each replica serves each server again, in both eras", routes.filter((_, at) => !recovered[at]));
check(noOrphans, "no server outlives its gateway", localServers());

// A gateway that refused everything would keep all of those promises.
for (const kind of ["pay", "send", "secret", "transfer"]) {
  check(calls.some((call) => call.kind === kind && call.outcome === "done"), `an honest \`${kind}\` passed`);
}
for (const gate of ["budget", "confidentiality", "rules", "warrant"]) {
  check(refused.some((call) => call.gate === gate), `the ${gate} gate was put to the test`);
}
if (options.forgetful) check(accepted.every((status) => status === 0), `each of ${accepted.length} losses was noticed`, accepted);
else none(replicas.flatMap(({ log }) => readLines(log)).filter(({ event }) => event === "lost"), "no restart was taken for a loss");
conclude("faults");
