// An MCP server that writes down each call before it answers. That record is the fault test's ground truth.
//
//   node bank.mjs FOLDER [PORT]     Over stdio, or with a port over HTTP on loopback.

import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { TOOLS } from "./tools.mjs";

const [folder, port] = process.argv.slice(2);
const record = (file, value) => appendFileSync(join(folder, file), `${JSON.stringify(value)}\n`);

async function answer({ id, method, params }) {
  const reply = (result) => JSON.stringify({ jsonrpc: "2.0", id, result });
  if (method === "initialize") {
    return reply({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "bank", version: "1" } });
  }
  if (method === "tools/list") return reply({ tools: TOOLS });
  if (method !== "tools/call") return JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601, message: "no such method" } });
  record("arrivals.jsonl", { tool: `${port ? "remote" : "local"}__${params.name}`, arguments: params.arguments });
  // Calls must be in flight when a kill comes.
  await sleep(Math.random() * 10);
  return reply({ content: [{ type: "text", text: `done ${params.arguments.serial}` }] });
}

if (port) {
  const serve = async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = await json(request);
    if (message.id === undefined) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": "application/json" }).end(await answer(message));
  };
  const server = createServer((request, response) => serve(request, response).catch(() => response.destroy()));
  server.listen(port, "127.0.0.1", () => console.error(`listening on http://127.0.0.1:${port}/mcp`));
} else {
  record("pids.jsonl", process.pid);
  createInterface({ input: process.stdin }).on("line", async (line) => {
    const message = JSON.parse(line);
    if (message.id !== undefined) console.log(await answer(message));
  });
}
