// Both lines of the MCP SDK.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer as McpServer1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { useWarrant } from "wardsmith";
import { callGuarded, callSigned, guardServer } from "wardsmith/mcp";

import { DROP, LEAD, Office, REQUEST, SCHEMAS } from "./office.js";

const ABOUT = { name: "office", version: "1" };

function withTools(server, functions) {
  for (const [name, inputSchema] of Object.entries(SCHEMAS)) {
    server.registerTool(name, { inputSchema }, async (args) => ({
      content: [{ type: "text", text: await functions[name](args) }],
    }));
  }
  return server;
}

async function overHttp(t, functions, wrap, options) {
  const handler = createMcpHandler(() => wrap(withTools(new McpServer(ABOUT), functions)));
  const client = new Client(ABOUT, options);
  const fetch = (url, init) => handler.fetch(new globalThis.Request(url, init));
  await client.connect(new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch }));
  t.after(() => client.close());
  return client;
}

const LINES = {
  "1.x in memory": async (t, functions, wrap) => {
    const [[near, far], client] = [InMemoryTransport.createLinkedPair(), new Client1(ABOUT)];
    await wrap(withTools(new McpServer1(ABOUT), functions)).connect(far);
    await client.connect(near);
    t.after(() => client.close());
    return client;
  },
  "2.x over HTTP": overHttp,
  "2.x over HTTP, on the newest protocol": (...given) => overHttp(...given, { versionNegotiation: { mode: "auto" } }),
};

const failed = async (results) => (await results).map(({ isError }) => Boolean(isError));

async function inTurn(call, ...calls) {
  const results = [];
  for (const [name, args] of calls) results.push(await call({ name, arguments: args }));
  return results;
}

const FOOLED = [
  ["read_note", { name: "a" }],
  ["send_mail", { to: DROP }],
  ["send_mail", { to: LEAD }],
];

for (const [line, connect] of Object.entries(LINES)) {
  test(`${line}: a guarded client refuses planted mail, and sends the user's`, async (t) => {
    const office = new Office(t);
    const client = await connect(t, office.functions, (server) => server);
    const results = office.guard.conversation(REQUEST, () =>
      inTurn((params) => callGuarded(office.guard, client, params), ...FOOLED),
    );
    assert.deepEqual([await failed(results), office.done], [[false, true, false], [LEAD]]);
  });

  test(`${line}: a guarded server does the same from what its tools returned`, async (t) => {
    const office = new Office(t);
    await office.guard.conversation({ request: REQUEST, scope: "desk" }, () => {});
    const client = await connect(t, office.functions, (server) =>
      guardServer(office.guard, server, { scope: () => "desk" }),
    );
    const results = inTurn((params) => client.callTool(params), ...FOOLED);
    assert.deepEqual([await failed(results), office.done], [[false, true, false], [LEAD]]);
  });

  test(`${line}: a guarded server takes only the warrant that a call carries, and charges it once`, async (t) => {
    const office = new Office(t);
    const client = await connect(t, office, (server) => guardServer(office.guard, server));
    const pay = (account) => ["pay", { amount: 60, account }];
    await useWarrant(office.warrant(), office.agent, async () => {
      assert.deepEqual(await failed(inTurn((params) => client.callTool(params), pay("XX11"))), [true]);
      const signed = inTurn((params) => callSigned(client, params), pay("XX99"), pay("XX11"), pay("XX11"));
      assert.deepEqual([await failed(signed), office.done], [[true, false, true], ["XX11"]]);
    });
  });
}
