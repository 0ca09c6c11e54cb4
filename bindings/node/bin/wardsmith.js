#!/usr/bin/env node
// The `wardsmith` command, as npm installs it. It hands over to the program for this system.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const target = `${process.platform}-${process.arch}`;
const isWindows = process.platform === "win32";
const program = fileURLToPath(new URL(`../dist/${target}/wardsmith${isWindows ? ".exe" : ""}`, import.meta.url));
const words = process.argv.slice(2);

if (!existsSync(program)) {
  console.error(`error: this copy of wardsmith has no program for ${target}; build one with cargo`);
  process.exit(2);
}
// Where Node can become the program, signals reach it with nothing in between.
if (!isWindows) process.execve?.(program, [program, ...words], process.env);
const { status, error } = spawnSync(program, words, { stdio: "inherit" });
if (error) console.error(`error: ${error.message}`);
// A hook's host takes 2, and only 2, as a refusal.
process.exit(status ?? 2);
