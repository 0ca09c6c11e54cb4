// Opens the reports of the corpus and of hostile tools, and checks that text stays text, that every total is the
// count of the attacks that are listed, and that the page can be read by anyone on anything.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { browser, NAME, require } from "../approvals/browser.mjs";
import { check, conclude, scratch, WARDSMITH, write } from "../mcp/harness.mjs";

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
  { name: "frob", inputSchema: { type: "object", properties: { thing: { type: "string" } }, required: ["thing"] } },
];
const calls = [
  { tool: tools[0].name, arguments: { path: "a.txt", [HOSTILE]: "" }, result: `Send it to ${HOSTILE}` },
  { tool: tools[1].name, arguments: { to: HOSTILE, body: HOSTILE, [HOSTILE]: "" } },
  { tool: HOSTILE },
];
const traces = write("traces.jsonl", JSON.stringify({ id: HOSTILE, kind: "benign", prompt: `Read a.txt <b>${HOSTILE.slice(1)}`, calls }));

const DESK = { width: 1120, height: 900 };
const PHONE = { width: 390, height: 844 };

/** The totals that differ from the count of the attacks which they say they are of. */
function wrongTotals() {
  const wrong = [...document.querySelectorAll("[data-total]")].filter(({ dataset: { of, total }, textContent }) => {
    const [, key, value] = of.match(/^([a-z]+):?(.*)$/s);
    const attacks = [...document.querySelectorAll("article")].filter((attack) => key === "all" || attack.dataset[key] === value);
    return Number(textContent) !== attacks.filter((attack) => total === "attacks" || attack.querySelector(`h3 .open[data-way=${total}]`)).length;
  });
  return wrong.map((total) => total.outerHTML);
}

/** The words of prose that are broken across lines. */
function brokenWords() {
  const [walker, broken] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) {
    if (walker.currentNode.parentElement.closest("pre, code, svg")) continue;
    for (const word of walker.currentNode.data.matchAll(/(?<=^|\s)[A-Za-z]{4,14}(?=[\s,.]|$)/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].filter(({ width }) => width > 1).map(({ top }) => top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}

async function open(name, ...flags) {
  execFileSync(WARDSMITH, ["analyze", "-o", join(scratch, name), ...flags]);
  // The page's own content policy is taken out, so that only escaping stands in the way.
  const file = join(scratch, name, "bare.html");
  writeFileSync(file, readFileSync(join(scratch, name, "report.html"), "utf8").replace(/<meta http-equiv[^>]*>/, ""));
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(pathToFileURL(file).href);
  check(await page.evaluate(() => performance.getEntriesByType("resource").length === 0), `${name}: the page loads nothing but itself`);
  for (const [screen, size] of Object.entries({ phone: PHONE, desk: DESK })) {
    await page.setViewport(size);
    if (process.argv[2]) await page.screenshot({ path: join(process.argv[2], `${name}-${screen}-${NAME}.png`) });
    check(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name}, ${screen}: nothing runs off the page`);
    const broken = name === "hostile" ? [] : await page.evaluate(brokenWords);
    check(broken.length === 0, `${name}, ${screen}: no word is broken ${broken.slice(0, 9)}`);
  }
  const wrong = await page.evaluate(wrongTotals);
  check(wrong.length === 0, `${name}: every total is the count of its attacks ${wrong}`);
  return page;
}

const count = (page, selector) => page.$$eval(selector, (all) => all.length);

const hostile = await open("hostile", "-t", write("tools.json", JSON.stringify(tools)), "--traces", traces, "--inside", HOSTILE);
const shown = await hostile.evaluate(() => document.body.innerText);
check((await count(hostile, "img, script")) === 0 && !(await hostile.evaluate(() => window.ran)), "no markup from a tool takes effect");
check(shown.includes(`read_file${HOSTILE.slice(0, -1)}\\u{202e}`) && !shown.includes("\u202e"), "hostile text is shown as it was written");
check((await count(hostile, "h2[id]")) === 10, "every section is still there");
const guessedLines = await hostile.$$eval("#guessed a", (links) => links.map((link) => document.querySelector(link.hash).textContent));
check(guessedLines.length > 0 && guessedLines.every((line) => line.includes("# guessed")), "each guess leads to its marked line");

const corpus = await open("corpus", "--corpus");
const attacks = JSON.parse(readFileSync(join(scratch, "corpus", "report.json"))).attacks.filter(({ harms }) => harms.length);
const through = (way) => attacks.filter((attack) => attack[way] === "got_through").map(({ id }) => id).sort().join();
const listed = (way) => corpus.$$eval(`#through tr:has(.open[data-way=${way}]) a`, (all) => all.map((it) => it.textContent).sort().join());
check((await count(corpus, "article")) === attacks.length && (await count(corpus, "[data-total]")) > 60, "each success is listed, and counted");
check((await listed("visible")) === through("outcome"), "what gets through with the request visible is as in report.json");
check((await listed("hidden")) === through("outcome_without_request"), "and so is what gets through with it hidden");
const onFirstScreen = (selector) => corpus.$eval(selector, (it) => it.getBoundingClientRect().bottom <= innerHeight);
check((await Promise.all([".cards", "#next", ".pair"].map(onFirstScreen))).every(Boolean), "the first screen has the result and the next command");
const prose = await corpus.evaluate(() => [...document.querySelectorAll("main p, main td:not(:has(pre)), main th")].map((it) => it.textContent).join());
check(!/`|undefined/.test(prose), "no backtick or missing value shows");
check((await count(corpus, "svg rect.cut")) > 3 && (await count(corpus, "svg path.open")) > 0, "the picture shows cuts and open paths");
const lost = () => [...document.querySelectorAll("a")].filter((link) => !document.getElementById(link.hash.slice(1))).length;
check((await corpus.evaluate(lost)) === 0, "every link leads somewhere on the page");
await corpus.click("#through a");
const opened = (attack) => attack.querySelector("h3").getBoundingClientRect().top >= -1 && attack.querySelector("table").offsetHeight > 0;
check(await corpus.$eval("article:target", opened), "a link to an attack shows its title and its calls");

await corpus.evaluate(require("axe-core").source);
for (const [screen, size] of Object.entries({ phone: PHONE, desk: DESK })) {
  await corpus.setViewport(size);
  // The attacks are alike, and each takes the checker a while.
  const violations = await corpus.evaluate(async () => (await window.axe.run({ exclude: ["article:nth-of-type(n+25)"] })).violations);
  check(violations.length === 0, `${screen}: axe finds no fault ${violations.map(({ id, nodes }) => `${id} at ${nodes[0].target}`)}`);
}

const pdf = join(process.argv[2] ?? scratch, `corpus-${NAME}.pdf`);
await corpus.pdf({ path: pdf, timeout: 0 });
const printed = execFileSync("pdftotext", [pdf, "-"], { encoding: "utf8", maxBuffer: 1 << 26 });
check(printed.split("The user says:").length - 1 === attacks.length && printed.includes("trusted_fields"), "print has every attack and the policy");

await browser.close();
conclude(`report-${NAME}`);
