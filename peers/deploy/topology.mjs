// Follows docs/how-to/deploy.md. Each service of the Compose file becomes a process, with that file's own command, variables
// and mounts, and a loopback address in place of its host name.

import { execFileSync, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { DEFINITIONS, POLICY, TEMPLATE } from "../faults/tools.mjs";
import { WARDSMITH, check, conclude, eventually, freePort, readLines, scratch, start, startWith, stop, write, writePolicy } from "../mcp/harness.mjs";

const folder = join(scratch, "deploy");
const run = (program, ...args) => execFileSync(program, args.flat(), { cwd: folder, encoding: "utf8", env: { ...process.env, WARDSMITH } });
const read = (name) => readFileSync(join(folder, "site", name), "utf8");
const network = `127.${randomInt(1, 255)}.${randomInt(1, 255)}`;
const HOSTS = Object.fromEntries(["redis", "issuer-1", "issuer-2", "gateway-1", "gateway-2"].map((name, at) => [name, `${network}.${at + 1}`]));

const bankPort = await freePort();
start(process.execPath, join(import.meta.dirname, "../faults/bank.mjs"), scratch, bankPort);
cpSync("deploy", folder, { recursive: true, filter: (path) => !path.startsWith("deploy/site") });
const servers = write("servers.json", { mcpServers: { remote: { url: `http://127.0.0.1:${bankPort}/mcp` } } });
run("./setup.sh", join(writePolicy(POLICY, DEFINITIONS), ".."), servers, write("task.yaml", TEMPLATE), Object.values(HOSTS).map((host) => `IP:${host}`));

const { services } = JSON.parse(run("docker-compose", "--env-file", "site/env", "config", "--format", "json"));
check(`${Object.keys(services).sort()}` === `${Object.keys(HOSTS).sort()}`, "Compose reads its file", Object.keys(services));
const manifests = run("kustomize", "build", ".");
const validate = (yaml) => spawnSync("kubernetes-validate", ["--strict", write("manifests.yaml", yaml)], { encoding: "utf8" });
const validated = validate(manifests);
check(validated.status === 0 && validate(manifests.replace("readinessProbe", "readyProbe")).status !== 0, "the manifests fit Kubernetes's schemas", validated.stdout);
const words = Object.values(services).flatMap(({ command }) => command).filter((word) => word.startsWith("--"));
check(words.every((word) => manifests.includes(`- ${word}\n`)), "and give each program the flags that Compose does");

/** A container's text, as it must read on this machine. */
function translate(name, original) {
  const mounted = services[name].volumes.reduce((said, { source, target }) => said.replaceAll(target, source), original);
  const issuers = ["issuer-1", "issuer-2"].map((issuer) => `'https://${HOSTS[issuer]}:8750/v1/revocations'`).join();
  return mounted.replace("0.0.0.0", HOSTS[name]).replace("@redis:", `@${HOSTS.redis}:`).replace("'https://issuer:8750/v1/revocations'", issuers);
}

const running = {};
async function up(name) {
  const { command, environment } = services[name];
  const variables = Object.fromEntries(Object.entries(environment).map(([key, value]) => [key, translate(name, value)]));
  running[name] = startWith(variables, ...(name === "redis" ? [] : [WARDSMITH]), ...command.map((word) => translate(name, word)));
  if (!(await eventually(() => /listening on|Ready to accept/.test(running[name].output)))) throw new Error(running[name].output);
}
for (const kind of ["gateway", "issuer"]) writeFileSync(join(folder, `site/${kind}/${kind}.yaml`), translate(`${kind}-1`, read(`${kind}/${kind}.yaml`)));
for (const name of Object.keys(HOSTS)) await up(name);

function ask(name, path, headers, body) {
  const options = { method: body ? "POST" : "GET", headers, ca: read("ca.pem"), agent: false };
  return new Promise((resolve, reject) => {
    const url = `https://${HOSTS[name]}:${name.startsWith("issuer") ? 8750 : 8443}${path}`;
    const answered = async (response) => resolve({ ...JSON.parse(await text(response)), status: response.statusCode });
    request(url, options, answered).on("error", reject).end(body && JSON.stringify(body));
  });
}
const asApplication = { authorization: `Bearer ${read("application.token")}` };
const holder = run(WARDSMITH, "warrant", "keygen", "agent.key").trim();
const mint = (issuer) => ask(issuer, "/v1/warrants", asApplication, { template: "task", holder });

let serial = 0;
/** `allow`, or the rule that refuses a transfer under this warrant. */
async function transfer(gateway, { warrant }) {
  const [name, revision] = ["remote__transfer", "2026-07-28"];
  const signing = ["--key", "agent.key", "--tool", name, "--arguments", JSON.stringify({ serial: serial++ })];
  const params = JSON.parse(run(WARDSMITH, "warrant", "sign", write("task.warrant", warrant), signing));
  Object.assign(params._meta, { "io.modelcontextprotocol/protocolVersion": revision, "io.modelcontextprotocol/clientCapabilities": {} });
  const mcp = { "content-type": "application/json", "mcp-protocol-version": revision, "mcp-method": "tools/call", "mcp-name": name };
  const { result } = await ask(gateway, "/mcp", { ...mcp, authorization: `Bearer ${read("agent.token")}` }, { jsonrpc: "2.0", id: 1, method: "tools/call", params });
  return result.isError ? result._meta["wardsmith/decision"].rule : "allow";
}

for (const name of Object.keys(HOSTS).slice(1)) check((await ask(name, "/ready")).status === 200, `${name} is ready, over TLS`, running[name].output);
const [spent, revoked, outcomes] = [await mint("issuer-1"), await mint("issuer-1"), []];
for (const turn of [1, 2, 1, 2]) outcomes.push(await transfer(`gateway-${turn}`, spent));
check(`${outcomes}` === "allow,allow,allow,budget-exceeded", "the gateways share a warrant's budget", outcomes);

await stop(running["issuer-1"], "SIGKILL");
check((await ask("issuer-2", "/v1/revocations", asApplication, { id: revoked.id })).status === 200, "one issuer revokes what the other minted");
check(await eventually(async () => (await transfer("gateway-2", revoked)) === "warrant-revoked"), "and a gateway learns of it");
check((await stop(running["gateway-2"], "SIGTERM")) === 0, "a gateway stops cleanly");
await stop(running.redis, "SIGKILL");
const probes = async (name) => `${(await ask(name, "/live")).status} ${(await ask(name, "/ready")).status}`;
check(`${await probes("gateway-1")} ${await probes("issuer-2")}` === "200 503 200 503", "without Redis, both kinds are alive and not ready");
await up("redis");
check((await transfer("gateway-1", spent)) === "budget-exceeded", "Redis comes back with what was spent");
check((await transfer("gateway-1", await mint("issuer-2"))) === "allow", "and work goes on, with one of each kind");
const record = readLines(join(folder, "site/audit-1/audit.jsonl")).at(-1);
check(record.replica === "gateway-1" && record.holder === holder, "the record names the replica and the holder", record);
// Redis stays up if it cannot save, so it is stopped while its folder is still there.
await stop(running.redis, "SIGTERM");
conclude("deploy");
