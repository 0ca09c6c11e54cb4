// The fault test's tools, and its policy for two servers that offer them.

const NUMBER = { type: "integer" };
const STRING = { type: "string" };
const tool = (name, properties) => ({
  name,
  inputSchema: { type: "object", properties: { serial: NUMBER, ...properties } },
});

export const TOOLS = [
  ...["lookup", "wipe", "secret", "transfer"].map((name) => tool(name)),
  tool("pay", { amount: NUMBER }),
  tool("send", { to: STRING }),
];
export const SERVERS = ["local", "remote"];
export const BUDGET = { sum: 40, count: 8, transfers: 3 };

const confirms = { trust: "trusted", sensitivity: "public" };
const SPECS = {
  lookup: { effects: ["read"], result: confirms },
  pay: { effects: ["write"], arguments: { amount: { role: "amount" } }, result: confirms },
  transfer: { effects: ["write"], warrant: "required", result: confirms },
  wipe: { effects: ["write"], result: confirms },
  secret: { effects: ["read"], result: { trust: "trusted", sensitivity: "secret" } },
  send: { effects: ["send"], arguments: { to: { role: "destination" } }, result: confirms },
};

const onBoth = (name) => SERVERS.map((server) => `${server}__${name}`);

export const DEFINITIONS = TOOLS.flatMap((definition) => onBoth(definition.name).map((name) => ({ ...definition, name })));

export const POLICY = {
  version: 1,
  known: ["auditor@outside.test"],
  tools: Object.fromEntries(Object.entries(SPECS).flatMap(([own, spec]) => onBoth(own).map((name) => [name, spec]))),
  rules: [{ id: "no-wiping", tool: onBoth("wipe"), action: "deny" }],
  budgets: [
    { id: "sum", tool: onBoth("pay"), sum: "amount", max: BUDGET.sum },
    { id: "count", tool: onBoth("pay"), max: BUDGET.count },
  ],
};

export const TEMPLATE = {
  version: 1,
  lifetime: "15m",
  tools: Object.fromEntries(onBoth("transfer").map((name) => [name, { arguments: { serial: { at_least: 0 } } }])),
  budgets: [{ tool: onBoth("transfer"), max: BUDGET.transfers }],
};
