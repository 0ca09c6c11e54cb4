// A held call is announced, outlives the gateway that held it, and is approved at another by a person who signed in.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { TOKEN } from "../faults/cluster.mjs";
import { Load } from "../faults/load.mjs";
import { DEFINITIONS, POLICY } from "../faults/tools.mjs";
import { WARDSMITH, check, conclude, eventually, freePort, listening, readLines, scratch, sha256, start, stop, write, writePolicy } from "../mcp/harness.mjs";
import { NAME, Tab, browser, require } from "./browser.mjs";
import { CLIENT, startProvider } from "./provider.mjs";

async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

// A balancer that sends each request to another replica than the last, so that a sign-in begins on one and ends on the other.
const replicas = [];
const front = await serve((incoming, response) => {
  const passed = request(new URL(incoming.url, replicas.reverse()[0].url), { method: incoming.method, headers: incoming.headers });
  passed.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  incoming.pipe(passed.on("error", () => response.destroy()));
});
const [secret, messages] = [`whsec_${randomBytes(32).toString("base64")}`, []];
const receiver = await serve(async (incoming, response) => {
  messages.push(new (require("standardwebhooks").Webhook)(secret).verify(await text(incoming), incoming.headers));
  response.end();
});

const redisPort = await freePort();
const redis = start("redis-server", "--bind", "127.0.0.1", "--port", redisPort, "--dir", scratch, "--appendonly", "yes");
await eventually(() => redis.output.includes("Ready to accept"));
const bank = await listening(process.execPath, join(import.meta.dirname, "../faults/bank.mjs"), scratch, await freePort());
const rules = [{ id: "large", tool: "remote__pay", when: { amount: { above: 5 } }, action: "ask", reason: "it is a large payment" }];
const signIn = { issuer: await startProvider(`${front}/approvals/callback`), client_id: CLIENT.client_id, scopes: ["groups"] };
const config = {
  version: 1,
  public_url: `${front}/mcp`,
  callers: [{ name: "billing-agent", token_sha256: sha256(TOKEN), people: ["developer@acme.example"] }],
  approvals: {
    sign_in: { ...signIn, client_secret_file: write("client.secret", CLIENT.client_secret) },
    webhooks: [{ url: receiver, secret_file: write("webhook.secret", secret) }],
  },
};
const flags = [
  ["--policy", writePolicy({ ...POLICY, rules, approvers: [{ rules: "large", groups: "finance" }] }, DEFINITIONS)],
  ["--servers", write("servers.json", { mcpServers: { remote: { url: bank.url } } })],
  ["--config", write("gateway.yaml", config), "--state", `redis://127.0.0.1:${redisPort}`, "--audit-log", join(scratch, "audit.jsonl")],
].flat();
const replica = () => listening(WARDSMITH, "gateway", flags, "--port", 0);

/** The same call each time. */
const pay = async (at, amount) => (await new Load([], { below: () => amount - 1 }).call(at.url, "remote", "pay", 0, true)).outcome;
const first = await replica();
check((await pay(first, 2)) === "done" && (await pay(first, 9)) === "refused", "a small payment passes, and a large one is held");
check(await eventually(() => messages.length > 0), "the Standard Webhooks library verifies its announcement");
const { url, expires, tool } = messages[0].data;
check(tool === "remote__pay" && Date.parse(expires) > Date.now() + 7 * 3600_000, "which says that it waits for hours", messages);
await stop(first, "SIGKILL");
replicas.push(await replica(), await replica());

/** A person follows the announcement's link, in a browser of their own. */
async function visit(name) {
  const tab = await Tab.open(url, await browser.createBrowserContext());
  await (await tab.find("#status a:not([hidden])")).click();
  await tab.page.waitForSelector("input[name=name]");
  await tab.page.type("input[name=name]", name);
  await Promise.all([tab.page.waitForNavigation(), tab.page.click("button")]);
  await tab.find("#you", `${name}@acme.example`);
  return tab;
}

const intern = await visit("intern");
check(!(await intern.text("body", "Nothing is waiting")).includes("remote__pay"), "a person whom the policy does not name sees nothing");
const developer = await visit("developer");
const own = await developer.text("article", "remote__pay");
await developer.picture("requester");
check(own.includes("your own request") && !own.includes("Approve once"), "the requester may not approve, though in the group", own);
const forced = (id) => fetch(`api/requests/${id}/once`, { method: "POST", headers: { "X-Wardsmith-Page": "1" } }).then(({ status }) => status);
const statuses = [await developer.page.evaluate(forced, messages[0].data.id), await intern.page.evaluate(forced, messages[0].data.id)];
check(`${statuses}` === "403,410" && (await pay(replicas[0], 9)) === "refused", "nor can either go round the page", statuses);

const controller = await visit("controller");
await controller.find("article.linked");
await controller.picture("approver");
const said = await controller.press("remote__pay", "once");
check(said.includes("approved once by controller@acme.example"), "an approver is taken to the call, and approves it by name", said);
check((await pay(replicas[0], 9)) === "done", "the call then runs, on a replica that never held it");
check((await developer.text("article.settled", "has run")).includes("controller@acme.example"), "and the requester sees who approved");
check(messages.length === 1, "it was announced once, by three gateways", messages);
check((await pay(replicas[1], 9)) === "refused", "the approval is used up");
const allowed = readLines(join(scratch, "audit.jsonl")).findLast((entry) => entry.event === "decision" && entry.decision === "allow");
check(allowed.by === "controller@acme.example", "the decision's record names the approver", allowed);

await Promise.all([controller.page.waitForNavigation(), controller.click(await controller.find("#you"), "button")]);
check(!(await controller.text("body", "not signed in")).includes("remote__pay"), "signing out ends the session");
await browser.close();
await Promise.all([...replicas, redis].map((child) => stop(child, "SIGKILL")));
conclude(`approvers-${NAME}`);
