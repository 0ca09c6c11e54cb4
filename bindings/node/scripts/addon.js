// Builds the native half, and puts it beside the compiled TypeScript. Arguments take the place of cargo's own.

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";

const given = process.argv.slice(2);
const how = given.length > 0 ? given : ["--release", "--package", "wardsmith-node"];
const words = ["build", ...how, "--features", "wardsmith-node/addon", "--message-format", "json-render-diagnostics"];
const options = {
  cwd: import.meta.dirname,
  encoding: "utf8",
  maxBuffer: 2 ** 28,
  stdio: ["ignore", "pipe", "inherit"],
};
const messages = execFileSync("cargo", words, options)
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const built = messages.find((message) => message.filenames && message.target.name === "wardsmith_node");
const library = built.filenames.find((name) => /\.(so|dylib|dll)$/.test(name));
copyFileSync(library, new URL(`../dist/wardsmith.${process.platform}-${process.arch}.node`, import.meta.url));
