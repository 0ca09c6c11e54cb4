// Carries out a plan with an official TypeScript client, and writes down what came back. See `together.mjs`.
//
// It is CommonJS because only `require` finds packages through NODE_PATH.

const { readFileSync, writeFileSync } = require("node:fs");

const SDKS = {
  1() {
    const types = require("@modelcontextprotocol/sdk/types.js");
    return {
      ...require("@modelcontextprotocol/sdk/client/index.js"),
      ...require("@modelcontextprotocol/sdk/client/stdio.js"),
      ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      elicitation: types.ElicitRequestSchema,
      sampling: types.CreateMessageRequestSchema,
      callTool: (client, params, options) => client.callTool(params, undefined, options),
    };
  },
  2: () => ({
    ...require("@modelcontextprotocol/client"),
    ...require("@modelcontextprotocol/client/stdio"),
    elicitation: "elicitation/create",
    sampling: "sampling/createMessage",
    callTool: (client, params, options) => client.callTool(params, options),
  }),
};

async function main(sdk, { server, stateless, steps, output }) {
  const options = { capabilities: { elicitation: { form: {} }, sampling: {} }, versionNegotiation: { mode: stateless ? "auto" : "legacy" } };
  const client = new sdk.Client({ name: "peer", version: "1" }, options);
  let step, heard, revision;
  client.setRequestHandler(sdk.elicitation, ({ params }) => {
    heard.push(`elicitation: ${params.message}`);
    return step.answer ?? { action: "decline" };
  });
  client.setRequestHandler(sdk.sampling, () => {
    heard.push("sampling");
    return step.answer;
  });
  const transport = server.url
    ? new sdk.StreamableHTTPClientTransport(new URL(server.url))
    : new sdk.StdioClientTransport({ ...server, env: process.env });
  const setVersion = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (agreed) => {
    revision = agreed;
    setVersion?.(agreed);
  };
  await client.connect(transport);

  const onprogress = ({ progress }) => heard.push(`progress ${progress}`);
  const methods = {
    "tools/list": () => client.listTools(),
    "tools/call": (params) => sdk.callTool(client, params, { onprogress }),
    "prompts/get": (params) => client.getPrompt(params),
    "resources/read": (params) => client.readResource(params),
  };
  const outcomes = [];
  for (step of steps) {
    heard = [];
    outcomes.push({ result: await methods[step.method](step.params), heard });
  }
  writeFileSync(output, JSON.stringify({ revision, outcomes }));
  await client.close();
}

main(SDKS[process.argv[2]](), JSON.parse(readFileSync(process.argv[3])));
