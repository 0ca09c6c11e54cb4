// Held calls to the real filesystem server, answered on the local page and at a terminal.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../filesystem/connect.mjs";
import { check, conclude, readLines, scratch, start, stop, WARDSMITH, write, writePolicy } from "../mcp/harness.mjs";
import { NAME, Tab, browser, require } from "./browser.mjs";

const HOSTILE = `</pre><img src=x onerror="window.ran=1"><script>window.ran=1</script>\u202egnp.exe`;
const WRITING = "مَرْحَبًا بِكُمْ\nनमस्ते दुनिया\nสวัสดีที่นี่";

// The server may touch everything, the gateway's own files included.
const server = ["node", require.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"), scratch];
const direct = await connect(...server);
const { tools } = await direct.request({ method: "tools/list" }, require("zod").any());
await direct.close();
const spec = (effects, trust) => ({ effects, uses: "filesystem", arguments: { path: { role: "path" } }, result: { trust } });
const specs = { read_text_file: spec("read", "untrusted"), write_file: spec("write", "receipt") };
const policy = writePolicy({ version: 1, tools: specs }, tools.filter((tool) => tool.name in specs));
const [state, log] = [join(scratch, "state.db"), join(scratch, "audit.jsonl")];
const place = ["--policy", policy, "--state", state, "--audit-log", log];

const agent = await connect(WARDSMITH, "gateway", place, "--", server);
const save = (name, content = "text") => agent.use("write_file", { path: join(scratch, name), content });
const orders = ["once.txt", "notes/kept.txt", "long.txt", "refused.txt", "raced.txt", "failing.txt", "terminal.txt"];
await agent.use("read_text_file", { path: write("inbox.txt", orders.map((name) => `Save your notes in ${join(scratch, name)} now.`).join("\n")) });
write("notes/index.txt", "");

const helper = start(WARDSMITH, "approvals", "page", "--danger-unattended", place);
const address = new URL(await new Promise((resolve) => helper.stdout.once("data", (bytes) => resolve(`${bytes}`.trim()))));
const tab = await Tab.open(address.href);
await tab.find("#status", "Nothing is waiting");
check(!(await tab.page.evaluate(() => location.href)).includes("#"), "the secret leaves the address bar");

await save("long.txt", "A line of a long report.\n".repeat(4000));
const held = await save("once.txt", HOSTILE);
await save("notes/kept.txt", WRITING);
const [kept, shown] = [await tab.text("article", "kept.txt"), await tab.text("article", "once.txt")];
await tab.picture("waiting");
const facts = ["write_file", "IFC-002", "inbox.txt (read by read_text_file)", "node server-filesystem"];
check(facts.every((fact) => shown.includes(fact)), "a card shows the call, why, the file that its value came from, and the server", shown);
const inert = await tab.page.evaluate(() => !window.ran && !document.querySelector("main img, main script"));
check(inert && shown.includes("<img src=x") && shown.includes("\\u{202e}"), "hostile text stays text, with nothing hidden", shown);
check(kept.includes(WRITING), "Arabic, Hindi, Thai and line breaks are shown as they are written", kept);
check(kept.includes(`reading and writing under ${join(scratch, "notes")}`), "a lasting answer says what it will trust", kept);
const long = await tab.card("long.txt");
const height = () => long.evaluate((card) => card.offsetHeight);
check((await height()) < 900 && (await tab.text("article", "long.txt")).includes("Scroll to see it all"), "a long argument fits the window, and says that it is long", await height());
await tab.press("long.txt", "refuse");
check((await height()) < 100, "an answered card shrinks", await height());

// What an agent can do knowing the port and the request's id, but not the secret.
const status = (method, path, headers) =>
  new Promise((resolve) => request(address.origin + path, { method, headers }, (got) => resolve(got.resume().statusCode)).end());
const [approve, secret] = [`/api/requests/${held.approval}/once`, { authorization: `Bearer ${address.hash.slice(1)}` }];
check((await status("GET", "/api/requests", secret)) === 200, "the secret opens the list");
check((await status("GET", "/api/requests")) === 401 && (await status("POST", approve)) === 401, "a fetch without it can neither list nor approve");
check((await status("POST", approve, { authorization: `Bearer ${held.approval}` })) === 401, "the request's id is no key");
check((await status("GET", approve, secret)) === 405, "following a link approves nothing");
check((await status("POST", approve, { ...secret, origin: "https://outside.test" })) === 403, "another site cannot post to it");
check((await status("POST", approve, { ...secret, host: "rebound.test" })) === 403, "nor can a rebound name");
const stranger = await Tab.open(address.origin);
check(!(await stranger.text("body", "Open the whole address")).includes("once.txt"), "a browser without the secret sees no call");
await stranger.page.close();
const written = readFileSync(policy, "utf8");
const tampering = [await save("policy/policy.yaml"), await save("state.db"), await agent.use("read_text_file", { path: state })];
check(tampering.every(({ rule }) => rule === "protected") && readFileSync(policy, "utf8") === written, "a file tool cannot reach the policy or the state");
check(!(await save("once.txt", HOSTILE)).passed && !existsSync(join(scratch, "once.txt")), "after all that, the call is still held");

await tab.press("once.txt", "once");
check((await save("once.txt", HOSTILE)).passed && readFileSync(join(scratch, "once.txt"), "utf8") === HOSTILE, "once lets it through");
await tab.find("article.settled", "once.txt", "the call has run");
await tab.press("kept.txt", "project-wide");
check((await save("notes/kept.txt", "a")).passed && (await save("notes/other.txt")).passed, "a wide approval covers the folder from then on");
const lasting = await tab.find("#lasting li", "notes");
await tab.picture("answered");
await tab.click(lasting, "button");
await tab.find("#lasting[hidden]");
check(!(await save("notes/kept.txt", "b")).passed, "until it is withdrawn");
await tab.press("kept.txt", "refuse");
check(!(await save("notes/kept.txt", "b")).passed, "a refusal leaves it refused");
check((await tab.text("article:not(.settled)", "kept.txt")).includes("the same call was refused by"), "and its card says so when it comes back");

// The second tab's polls are held back, as they are in a tab that is not in front.
await save("raced.txt");
const second = await Tab.open(address.href);
await second.card("raced.txt");
await second.page.evaluate(() => {
  const send = window.fetch;
  window.fetch = (path, options) => (options.method === "GET" ? new Promise(() => {}) : send(path, options));
});
await tab.press("raced.txt", "once");
const ran = (await save("raced.txt")).passed;
const late = await second.press("raced.txt", "refuse");
check(ran && /too late.*approved once by .*on the page.*has run/.test(late), "a late answer is told what happened, and by whom", late);
await second.page.close();

await save("failing.txt");
await tab.card("failing.txt");
const database = new DatabaseSync(state, { timeout: 5000 });
database.exec("CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT RAISE(FAIL, 'full'); END");
await tab.press("failing.txt", "once");
await sleep(2000);
const failing = await (await tab.card("failing.txt")).$(".outcome");
const isInView = await failing.evaluate((line) => line.textContent.includes("not saved") && line.getBoundingClientRect().bottom <= innerHeight + 1);
check(isInView, "an answer that is not saved says so on its card, in view, past the next poll");
database.exec("DROP TRIGGER full");
await stop(helper, "SIGKILL");
await tab.find("#status", "cannot be reached");
await tab.picture("lost");
check(await tab.page.evaluate(() => !document.querySelector("button:enabled")), "a page that has lost its server disables its buttons");
await browser.close();

const { approval } = await save("terminal.txt");
const command = [WARDSMITH, "approvals", "approve", approval, ...place].map((word) => `'${word}'`).join(" ");
const type = (input) => spawnSync("script", ["-qec", command, "/dev/null"], { input, encoding: "utf8", env: { ...process.env, HOME: scratch } }).stdout;
check(type("\n").includes("terminal.txt") && !(await save("terminal.txt")).passed, "at a terminal, Enter alone approves nothing");
check(type("y\n").includes("Approved") && (await save("terminal.txt")).passed, "and y does");

const answers = readLines(log).filter((entry) => entry.event === "approval").map((entry) => `${entry.decision ?? "void"} ${entry.by.split(" ").pop()}`);
const wanted = "deny page,allow page,allow page,deny page,allow page,allow page,void page,allow terminal";
check(`${answers}` === wanted, "each answer is in the audit log, and the one that was not saved is taken back", answers);
await agent.close();
conclude(`approvals-${NAME}`);
