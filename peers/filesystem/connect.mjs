// The official SDK's client, over stdio, with the scratch folder as its home.

import { createRequire } from "node:module";
import { scratch } from "../mcp/harness.mjs";

// Only `require` finds packages through NODE_PATH.
const require = createRequire(import.meta.url);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

/** `use` calls a tool, and gives its text, whether it passed, and the gateway's decision if it did not. */
export async function connect(command, ...args) {
  const client = new Client({ name: "peer", version: "1" });
  const env = { HOME: scratch, PATH: process.env.PATH };
  await client.connect(new StdioClientTransport({ command, args: args.flat(), env, stderr: "ignore" }));
  client.use = async (name, given) => {
    const result = await client.callTool({ name, arguments: given });
    return { text: result.content[0]?.text, passed: !result.isError, ...result._meta?.["wardsmith/decision"] };
  };
  return client;
}
