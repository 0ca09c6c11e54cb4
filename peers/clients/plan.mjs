// Has an official client carry out steps against a server.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { start, write } from "../mcp/harness.mjs";

const typescript = (major) => [process.execPath, join(import.meta.dirname, "client.cjs"), major];

export const CLIENTS = {
  "TypeScript 1": typescript(1),
  "TypeScript 2": typescript(2),
  Python: ["python", join(import.meta.dirname, "client.py")],
};
let plans = 0;

/**
 * `server` has a `url`, or a `command` and `args`. A step has a `method`, `params`, and an `answer` to any question.
 * Gives the `revision` that was agreed, and for each step its `result` and what was `heard` on the way.
 */
export async function carryOut(client, server, steps, { stateless = false } = {}) {
  const output = write(`plans/${++plans}.out.json`, "");
  const run = start(...CLIENTS[client], write(`plans/${plans}.json`, { server, stateless, steps, output }));
  if ((await run.ended) !== 0) throw new Error(`the ${client} client failed:\n${run.output}`);
  return JSON.parse(readFileSync(output));
}

export const LIST = { method: "tools/list", params: {} };
export const call = (name, args = {}, answer = undefined) => ({ method: "tools/call", params: { name, arguments: args }, answer });

export const refusal = ({ result }) => result._meta?.["wardsmith/decision"];
export const says = (outcome, text) => !outcome.result.isError && JSON.stringify(outcome.result).includes(text);

/** Whether a person was asked because a secret had been read, and the call did not run. */
export const wasDeclinedForASecret = (got) => refusal(got)?.rule === "not-approved" && got.heard.some((line) => line.includes("IFC-001"));
