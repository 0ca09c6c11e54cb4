import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { VERSION } from "wardsmith";

import { ownFolder } from "./office.js";

const PACKAGE = dirname(import.meta.dirname);

test("the README's example runs from the packed package, with nothing else installed", () => {
  ownFolder();
  const env = { ...process.env, PATH: `${dirname(process.env.WARDSMITH)}:${process.env.PATH}` };
  const run = (program, ...words) => execFileSync(program, words, { encoding: "utf8", stdio: "pipe", env });
  assert.equal(JSON.parse(readFileSync(join(PACKAGE, "package.json"))).version, VERSION);
  run("npm", "install", "--offline", "--install-links", "--no-audit", "--prefix", ".", PACKAGE);
  const block = (language) =>
    readFileSync(join(PACKAGE, "README.md"), "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];
  writeFileSync("example.mjs", block("js"));
  assert.equal(run("node", "example.mjs"), block("text"));
});

test("npx runs the command, and the hooks that it installs outlast its cache", () => {
  ownFolder();
  const env = { PATH: process.env.PATH, HOME: process.cwd(), npm_config_cache: join(process.cwd(), "cache") };
  const run = (program, ...words) => execFileSync(program, words, { encoding: "utf8", stdio: "pipe", env });
  const npx = (...words) => run("npx", "--offline", "--yes", "--install-links", "--package", PACKAGE, "wardsmith", ...words);
  assert.equal(npx("--version"), `wardsmith ${VERSION}\n`);
  assert.throws(() => npx("check", "--policy", "missing.yaml"), { status: 2 });
  npx("install", "claude-code");
  rmSync("cache", { recursive: true });
  const line = JSON.parse(readFileSync(".claude/settings.json")).hooks.PreToolUse[0].hooks[0].command;
  const answer = (command) => {
    const event = { session_id: "s", cwd: process.cwd(), tool_name: "Bash", tool_input: { command } };
    return execFileSync("sh", ["-c", line], { encoding: "utf8", env, input: JSON.stringify(event) });
  };
  assert.equal(answer("ls"), "");
  assert.match(answer("cat ~/.ssh/id_ed25519"), /"permissionDecision":"(ask|deny)"/);
});
