// Builds the addon and the command, and puts them beside the compiled TypeScript.
// Arguments take the place of cargo's own.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";

const given = process.argv.slice(2);
const how = given.length > 0 ? given : ["--release", "--package", "wardsmith-node", "--package", "wardsmith"];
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
const { executable } = messages.find((message) => message.executable && message.target.name === "wardsmith");
const folder = join(import.meta.dirname, "..", "dist", `${process.platform}-${process.arch}`);
mkdirSync(folder, { recursive: true });
copyFileSync(library, join(folder, "wardsmith.node"));
copyFileSync(executable, join(folder, basename(executable)));
