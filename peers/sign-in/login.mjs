// Signs in as a person would, with `fetch` in the browser's place, then uses the server through the gateway.

import { once } from "node:events";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { WARDSMITH, check, conclude, scratch, start, stop, write } from "../mcp/harness.mjs";
import { startProvider, startServer } from "./provider.mjs";

const KEYRING = join(scratch, ".local/state/wardsmith/sign-ins");
const programs = [];

function launch(...words) {
  programs.push(start(WARDSMITH, ...words));
  return programs.at(-1);
}

async function run(...words) {
  const child = launch(...words);
  return { status: await child.ended, output: child.output };
}

async function printed(child, pattern) {
  while (!pattern.test(child.output) && child.exitCode === null) await new Promise((done) => setTimeout(done, 20));
  return pattern.exec(child.output)?.[0];
}

async function login(...words) {
  const child = launch("login", "--no-browser", "--timeout", 60, ...words);
  const page = await printed(child, /http:\S+code_challenge\S+(?=\n)/);
  if (!page) return { output: child.output };
  const forged = await fetch(`${new URL(page).searchParams.get("redirect_uri")}?code=stolen&state=guess`);
  await fetch(page);
  return { status: await child.ended, output: child.output, forged: forged.status };
}

/** A gateway on stdio, and a function that gives its answer to a call. */
function gateway(policy, url) {
  const child = launch("gateway", "--policy", policy, "--mcp-url", url);
  let id = 0;
  const ask = (method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    return printed(child, new RegExp(`"id":${id},.*\n`));
  };
  const greeted = ask("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "peer", version: "1" } });
  return { child, call: () => greeted.then(() => ask("tools/call", { name: "list_notes", arguments: {} })) };
}

const works = (answer) => answer?.includes("Two notes");
const wantsLogin = (answer) => answer?.includes("wardsmith login");
const provider = await startProvider();

for (const path of ["/mcp", "/sse"]) {
  const server = await startServer(provider, path);
  const [out, { url }] = [join(scratch, `out${path}`), server];
  const before = await run("analyze", "--mcp-url", url, "-o", out);
  check(before.status === 3 && wantsLogin(before.output), `${path}: before a sign-in, analyze says what to run`, before.output);
  const first = await login(url);
  check(first.status === 0 && first.forged === 400, `${path}: a sign-in works, and a forged answer is turned away`, first);
  const after = await run("analyze", "--mcp-url", url, "-o", out);
  check(after.status === 0, `${path}: analyze lists the server`, after.output);

  const gateways = [1, 2, 3].map(() => gateway(join(out, "policy.yaml"), url));
  const [{ call }] = gateways;
  const together = async () => (await Promise.all(gateways.map((one) => one.call()))).every(works);
  check(await together(), `${path}: three gateways share the sign-in`);
  provider.tokens.clear();
  provider.refreshes = 0;
  check((await together()) && provider.refreshes === 1, `${path}: an ended token is renewed once for all`, provider.refreshes);

  server.needs = ["notes:read", "notes:write"];
  check(wantsLogin(await call()), `${path}: a call that needs more scope asks for a sign-in`);
  check((await login(url)).status === 0 && works(await call()), `${path}: that sign-in has the scope, with no restart`);
  provider.tokens.clear();
  provider.grants.clear();
  check(wantsLogin(await call()), `${path}: a revoked grant asks for a sign-in`);
  await login(url);
  check(works(await call()), `${path}: and works after it`);
  const modes = [KEYRING, ...readdirSync(KEYRING).map((name) => join(KEYRING, name))].map((file) => statSync(file).mode & 0o77);
  check(modes.length > 1 && modes.every((mode) => mode === 0), `${path}: only this user can read the tokens`, modes);
  check((await run("logout", url)).status === 0 && wantsLogin(await call()), `${path}: logout takes effect at once`);
  await Promise.all(gateways.map(({ child }) => stop(child)));
}

const { url } = await startServer(provider, "/mcp");
provider.extra = { iss: "https://other.example" };
check((await login(url)).status === 3, "an answer that names another issuer is refused");
provider.extra = {};

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const callbackPort = probe.address().port;
await new Promise((done) => probe.close(done));
const redirect_uris = [`http://localhost:${callbackPort}/callback`];
provider.clients.set("ours", { client_id: "ours", client_secret: "made-by-hand", redirect_uris });
const oauth = { clientId: "ours", clientSecret: "made-by-hand", callbackPort };
const config = write("mcp.json", { mcpServers: { notes: { type: "http", url, oauth } } });
const installed = await run("install", "--config", config, "--observe");
const byHand = await login("--servers", config, "notes");
const scanned = await run("scan", "--servers", config, "--yes");
check([installed, byHand, scanned].every(({ status }) => status === 0), "a client that was registered by hand signs in from its wrapped entry", installed, byHand, scanned);

const files = readdirSync(scratch, { recursive: true }).map((name) => join(scratch, name));
const kept = files.filter((file) => statSync(file).isFile() && !file.startsWith(KEYRING)).map((file) => readFileSync(file, "latin1"));
const seen = [...programs.map((child) => child.output), ...kept].join("\n");
check(provider.issued.length > 0 && !provider.issued.some((token) => seen.includes(token)), "no token is in any answer, log or other file");
conclude("sign-in");
