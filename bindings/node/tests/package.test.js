import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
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
