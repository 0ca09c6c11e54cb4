// Takes each process but Redis down in turn. A client that goes to a ready replica must have every honest call passed.

import { setTimeout as sleep } from "node:timers/promises";
import { check, conclude, eventually } from "../mcp/harness.mjs";
import { LIST_AGE, localServer, startCluster } from "./cluster.mjs";
import { Load } from "./load.mjs";
import { SERVERS } from "./tools.mjs";

const { remote, replicas, issuers, warrants } = await startCluster({});
const load = new Load([], { below: () => 0 }, warrants);
const probe = (replica, path) => fetch(new URL(path, replica.url)).then(({ status }) => status, () => 0);
const everyReplica = async (path, wanted) => (await Promise.all(replicas.map((replica) => probe(replica, path)))).every((it) => it === wanted);
let conversation = 0;

/** Honest work, each round with a new warrant, on every ready replica for this long. */
async function work(name, seconds, servers) {
  const [calls, deadline] = [[], Date.now() + 1000 * seconds];
  let rounds = 0;
  for (; rounds < 2 || Date.now() < deadline; rounds += 1, await sleep(200)) {
    for (const replica of replicas) {
      if ((await probe(replica, "/ready")) !== 200) continue;
      conversation += 1;
      for (const server of servers) {
        for (const kind of ["pay", "send", "transfer"]) calls.push(await load.call(replica.url, server, kind, conversation, rounds % 2 === 0));
      }
    }
  }
  const failed = calls.filter(({ outcome }) => outcome !== "done");
  const wanted = rounds * servers.length * 3 * (name.startsWith("gateway") ? 1 : 2);
  check(failed.length === 0 && calls.length === wanted, `with ${name} down, ${calls.length - failed.length} of ${wanted} honest calls pass`, failed.slice(0, 2));
}

await work("nothing", 0, SERVERS);
const victims = [
  ...replicas.map((replica, at) => [`gateway ${at + 1}`, replica, 1, SERVERS]),
  // For longer than a revocation list lasts.
  ...issuers.map((issuer, at) => [`issuer ${at + 1}`, issuer, LIST_AGE + 2, SERVERS]),
  ["the remote server", remote, 1, ["local"]],
  ["a local server", localServer, 1, ["remote"]],
];
for (const [name, victim, seconds, servers] of victims) {
  await victim.kill();
  await work(name, seconds, servers);
  await victim.start();
}

await Promise.all(issuers.map((issuer) => issuer.kill()));
check(await eventually(() => everyReplica("/ready", 503)), "with both issuers down, no replica says that it is ready");
check(await everyReplica("/live", 200), "and each says that it is alive");
await issuers[0].start();
check(await eventually(() => everyReplica("/ready", 200)), "one issuer's return makes them ready again");
conclude("outages");
