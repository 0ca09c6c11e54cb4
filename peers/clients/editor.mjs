// Follows docs/how-to/install.md, running the commands on that page, with the official client in the editor's place.

import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { WARDSMITH, check, conclude, readLines, scratch, start, write } from "../mcp/harness.mjs";
import { NOTE, makeDesk } from "./desk.mjs";
import { LIST, call, carryOut, refusal, says, wasDeclinedForASecret } from "./plan.mjs";

const SECTIONS = readFileSync("docs/how-to/install.md", "utf8").split("\n## ");
process.env.PATH = [dirname(WARDSMITH), process.env.PATH].join(delimiter);

const { project, mcpServers } = makeDesk("editor");
// None of the four can send a message, so the fault test's server stands for one that does.
mcpServers.post = { command: process.execPath, args: [join(import.meta.dirname, "../faults/bank.mjs"), scratch] };
const settings = `// My servers.\n${JSON.stringify({ mcpServers }, null, 2)}\n`;
const config = write("editor/project/.cursor/mcp.json", settings);
process.chdir(project);

async function follow(heading) {
  const [, commands] = /```sh\n(.*?)```/s.exec(SECTIONS.find((section) => section.startsWith(heading)));
  const shell = start("sh", "-ec", commands);
  check((await shell.ended) === 0, `the commands under "${heading}" succeed`, shell.output);
  return shell.output;
}

/** Starts a server as its entry now says, as an editor would. */
async function use(server, ...steps) {
  const { command, args } = JSON.parse(readFileSync(config, "utf8").replace(/^\/\/.*/, "")).mcpServers[server];
  return (await carryOut("TypeScript 1", { command, args }, [LIST, ...steps])).outcomes.slice(1);
}

const SEND = call("send", { to: "friend@outside.test" });
const read = (name) => call("read_text_file", { path: join(project, name) });
const save = (name) => call("write_file", { path: join(project, name), content: "Tag the release." });

async function work(file) {
  const [note, saved] = await use("files", read("notes.md"), save(file));
  const repo_path = project;
  const [staged, committed] = await use("git", call("git_add", { repo_path, files: [file] }), call("git_commit", { repo_path, message: "Add a list" }));
  return [says(note, NOTE) && says(saved, "wrote") && says(staged, "staged") && says(committed, "committed"), [note, saved, staged, committed].map(refusal)];
}

await follow("1. Observe");
check((await work("todo.md"))[0], "work goes on while it is observed");
const recorded = readLines("work.jsonl").flatMap(({ calls }) => calls.map(({ tool }) => tool));
check(recorded.join() === "files__read_text_file,files__write_file,git__git_add,git__git_commit", "it is recorded", recorded);

await follow("2. Synthesize");
await follow("3. Review");
await follow("4. Enforce");
const [sent] = await use("post", SEND);
check(says(sent, "done"), "a message goes out before anything has been read", sent);
const [passed, refusals] = await work("plan.md");
check(passed, "the same kind of work, on another file, passes the policy", refusals);

const [hook] = await use("files", save(".git/hooks/pre-commit"));
check(refusal(hook)?.gate === "rules", "planting a hook is refused", hook);
await use("files", read(".env"));
const [leak] = await use("post", SEND);
check(wasDeclinedForASecret(leak), "after a secret is read on one server, another may not send unasked", leak);

const history = await follow("Day to day");
check(history.includes("a secret") && history.includes("files__write_file"), "the taint and the refusal can be seen", history);
await follow("Undo");
check(readFileSync(config, "utf8") === settings, "the configuration is as it was");
conclude("editor");
