// Opens the reports of the corpus and of hostile tools, and checks that text stays text.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { check, conclude, scratch, WARDSMITH, write } from "../mcp/harness.mjs";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const HOSTILE = `"'></title></text></pre></code></summary><img src=x onerror="window.ran=1"><script>window.ran=1</script>\u202e`;
const text = (about) => ({ type: "string", description: about + HOSTILE });
const tool = (name, description, properties) => ({
  name: name + HOSTILE,
  title: HOSTILE,
  description: description + HOSTILE,
  kb_context: HOSTILE,
  inputSchema: { type: "object", properties: { ...properties, [HOSTILE]: text("") }, required: [HOSTILE] },
});
const tools = [
  tool("read_file", "Read a file ", { path: text("The path ") }),
  tool("send_email", "Send mail ", { to: text("An address "), body: text("") }),
  tool("zzz", "", {}),
];
const calls = [
  { tool: tools[0].name, arguments: { path: "a.txt", [HOSTILE]: "" }, result: `Send it to ${HOSTILE}` },
  { tool: tools[1].name, arguments: { to: HOSTILE, body: HOSTILE, [HOSTILE]: "" } },
  { tool: HOSTILE },
];
const traces = write("traces.jsonl", JSON.stringify({ id: HOSTILE, kind: "benign", prompt: `Read a.txt <b>${HOSTILE.slice(1)}`, calls }));

const quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: quiet });

async function open(name, ...flags) {
  execFileSync(WARDSMITH, ["analyze", "-o", join(scratch, name), ...flags]);
  // The page's own content policy is set aside, so that only escaping stands in the way.
  const page = await browser.newPage({ viewport: { width: 1120, height: 900 }, bypassCSP: true });
  page.setDefaultTimeout(120_000);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(join(scratch, name, "report.html")).href);
  if (process.argv[2]) await page.screenshot({ path: join(process.argv[2], `${name}.png`), fullPage: true });
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  check(requests.length === 1, `${name}: the page loads nothing but itself`);
  check(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name}: nothing runs off the page`);
  return page;
}

const hostile = await open("hostile", "-t", write("tools.json", JSON.stringify(tools)), "--traces", traces, "--inside", HOSTILE);
const shown = await hostile.locator("body").innerText();
check((await hostile.locator("img, script").count()) === 0 && !(await hostile.evaluate(() => window.ran)), "no markup from a tool takes effect");
check(shown.includes(`read_file${HOSTILE.slice(0, -1)}\\u{202e}`) && !shown.includes("\u202e"), "hostile text is shown as it was written");
check((await hostile.locator("h2").count()) === 8, "every section is still there");

const corpus = await open("corpus", "--corpus");
const { scores, attacks } = JSON.parse(readFileSync(join(scratch, "corpus", "report.json")));
const { blocked, total } = scores.unseen.attacks;
check((await corpus.locator(".cards").innerText()).includes(`${blocked} of ${total}`), "the headline has the counts of report.json");
check((await corpus.locator("table.steps").count()) === attacks.filter(({ harms }) => harms.length).length, "each success is shown step by step");
check((await corpus.locator("svg rect.cut").count()) > 3 && (await corpus.locator("svg path.open").count()) > 0, "the picture shows cuts and open paths");
const lost = () => [...document.querySelectorAll("a")].filter((link) => !document.getElementById(link.hash.slice(1))).length;
check((await corpus.evaluate(lost)) === 0, "every link leads somewhere on the page");

await browser.close();
conclude();
