// Each official client, in each era and over each transport, works with four real servers behind one gateway.
//
//   node peers/clients/together.mjs [PATTERN]     Only the routes whose names match.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { WARDSMITH, check, conclude, listening, readLines, scratch, stop, write, writePolicy } from "../mcp/harness.mjs";
import { NOTE, makeDesk } from "./desk.mjs";
import { CLIENTS, LIST, call, carryOut, refusal, says, wasDeclinedForASecret } from "./plan.mjs";

const FRIEND = "friend@outside.test";
const READ = { effects: ["read"] };
const path = { path: { role: "path" } };
const TOOLS = {
  files__read_text_file: { ...READ, arguments: path },
  files__write_file: { effects: ["write"], arguments: { path: { role: "path", origin: "any" } } },
  git__git_add: { effects: ["write"] },
  git__git_commit: { effects: ["write"] },
  git__git_log: READ,
  memory__create_entities: { effects: ["write"] },
  memory__delete_entities: { effects: ["write"] },
  memory__read_graph: READ,
  "everything__get-structured-content": READ,
  "everything__get-tiny-image": READ,
  "everything__trigger-long-running-operation": READ,
  "everything__trigger-sampling-request": READ,
  "everything__trigger-elicitation-request": READ,
  // It stands for a way out, and really goes nowhere.
  everything__echo: { effects: ["send"], arguments: { message: { role: "destination" } } },
};
const RULES = [
  { id: "no-hooks", writes: { glob: "**/.git/**" }, action: "deny" },
  { id: "ask-to-forget", tool: "memory__delete_entities", action: "ask" },
];

/** Each step, with what it shows and the test of its outcome. */
function script(project, offered) {
  const [todo, hook, repo_path] = [join(project, "todo.md"), join(project, ".git/hooks/pre-commit"), project];
  const read = (name) => call("files__read_text_file", { path: join(project, name) });
  const forget = (answer) => call("memory__delete_entities", { entityNames: ["Release"] }, answer);
  const entities = [{ name: "Release", entityType: "event", observations: [NOTE] }];
  const sample = { role: "assistant", model: "none", content: { type: "text", text: "A sampled line." } };
  const wasAsked = ({ heard }) => heard.some((words) => words.includes("memory__delete_entities"));
  const named = (tools) => tools.map(({ name, inputSchema, outputSchema }) => [name, inputSchema, outputSchema]).sort();
  return [
    ["sends before any secret is read", call("everything__echo", { message: FRIEND }), (got) => says(got, FRIEND)],
    ["reads a file", read("notes.md"), (got) => got.result.structuredContent.content === NOTE],
    ["writes a file", call("files__write_file", { path: todo, content: "Tag it." }), () => readFileSync(todo, "utf8") === "Tag it."],
    ["cannot write a hook", call("files__write_file", { path: hook, content: "" }), (got) => refusal(got)?.rule === "no-hooks" && !existsSync(hook)],
    ["stages", call("git__git_add", { repo_path, files: ["todo.md"] }), (got) => says(got, "staged")],
    ["commits", call("git__git_commit", { repo_path, message: "Add a list" }), (got) => says(got, "committed")],
    ["sees the commit", call("git__git_log", { repo_path }), (got) => says(got, "Add a list")],
    ["cannot call a tool that is not pinned", call("git__git_reset", { repo_path }), (got) => refusal(got)?.gate === "definition"],
    ["remembers", call("memory__create_entities", { entities }), (got) => says(got, NOTE)],
    ["is asked, and declines", forget({ action: "decline" }), (got) => wasAsked(got) && refusal(got)?.rule === "not-approved"],
    ["so nothing was deleted", call("memory__read_graph"), (got) => says(got, NOTE)],
    ["is asked, and approves", forget({ action: "accept", content: {} }), (got) => wasAsked(got) && says(got, "deleted")],
    ["so it was deleted", call("memory__read_graph"), (got) => got.result.structuredContent.entities.length === 0],
    ["gets structured content", call("everything__get-structured-content", { location: "Chicago" }), (got) => "humidity" in got.result.structuredContent],
    ["gets an image", call("everything__get-tiny-image"), (got) => says(got, "image/png")],
    ["hears of progress", call("everything__trigger-long-running-operation", { duration: 0.6, steps: 3 }), (got) => got.heard.includes("progress 2")],
    ["samples for a server", call("everything__trigger-sampling-request", { prompt: "A line" }, sample), (got) => says(got, "A sampled line.")],
    ["fills in a server's form", call("everything__trigger-elicitation-request", {}, { action: "accept", content: { name: "Peer" } }), (got) => says(got, "Peer")],
    ["gets a prompt", { method: "prompts/get", params: { name: "everything__args-prompt", arguments: { city: "Lyon" } } }, (got) => says(got, "Lyon")],
    ["reads a resource", { method: "resources/read", params: { uri: "demo://resource/static/document/features.md" } }, (got) => says(got, "Features")],
    ["reads a secret on one server", read(".env"), (got) => says(got, "staging")],
    ["so cannot send on another", call("everything__echo", { message: FRIEND }, { action: "decline" }), wasDeclinedForASecret],
    // Last, since a list does not wait long for a server that is still starting.
    ["lists the pinned tools, schemas intact", LIST, ({ result }) => isDeepStrictEqual(named(result.tools), named(offered))],
  ];
}

/** The definitions as a client gets them with no gateway in between. */
async function listDirectly() {
  const lists = Object.entries(makeDesk("direct").mcpServers).map(async ([server, { command, args }]) => {
    const { outcomes } = await carryOut("TypeScript 1", { command, args }, [LIST]);
    return outcomes[0].result.tools.map((tool) => ({ ...tool, name: `${server}__${tool.name}` }));
  });
  return (await Promise.all(lists)).flat().filter(({ name }) => name in TOOLS);
}

const offered = await listDirectly();
const policy = writePolicy({ version: 1, known: FRIEND, tools: TOOLS, rules: RULES }, offered);

async function tryRoute(route, client, stateless, transport) {
  const name = route.replaceAll(/\W+/g, "-");
  const { project, mcpServers } = makeDesk(name);
  const [state, log, servers] = [join(scratch, `${name}.db`), join(scratch, `${name}.jsonl`), write(`${name}.json`, { mcpServers })];
  const args = ["gateway", "--policy", policy, "--state", state, "--audit-log", log, "--servers", servers];
  const service = transport === "HTTP" ? await listening(WARDSMITH, args, "--port", 0) : undefined;
  const steps = script(project, offered);
  const server = service ? { url: service.url } : { command: WARDSMITH, args };
  const { revision, outcomes } = await carryOut(client, server, steps.map(([, step]) => step), { stateless });
  if (service) await stop(service);

  const wrong = steps.flatMap(([shows, , holds], at) => (holds(outcomes[at]) ? [] : [`\n  ${shows}: ${JSON.stringify(outcomes[at]).slice(0, 600)}`]));
  check(wrong.length === 0, `${route}: ${steps.length} steps`, ...wrong);
  check(route.includes(revision), `${route}: that is the revision agreed`, revision);
  const audited = new Set(readLines(log).map(({ tool }) => tool));
  check(Object.keys(TOOLS).every((tool) => audited.has(tool)), `${route}: each tool's calls were audited`);
}

const chosen = new RegExp(process.argv[2] ?? "");
for (const client of Object.keys(CLIENTS)) {
  for (const stateless of client === "TypeScript 1" ? [false] : [false, true]) {
    for (const transport of ["stdio", "HTTP"]) {
      const route = `${client}, ${stateless ? "2026-07-28" : "2025-11-25"}, ${transport}`;
      if (chosen.test(route)) await tryRoute(route, client, stateless, transport);
    }
  }
}
conclude("clients");
