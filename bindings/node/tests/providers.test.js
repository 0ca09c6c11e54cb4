// OpenAI's SDK and Vercel's, with their tools guarded here, and with their requests signed for the proxy.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { zodFunction } from "openai/helpers/zod";
import { Denied, Key, signedFetch, useApprovals, useNarrowed, useWarrant } from "wardsmith";
import * as vercel from "wardsmith/ai";
import * as openai from "wardsmith/openai";
import { z } from "zod";

import { DROP, gatedBy, LEAD, NOTE, Office, REQUEST, SCHEMAS, scriptedModel } from "./office.js";

const FOOLED = JSON.stringify([
  ["read_note", { name: "a" }],
  ["send_mail", { to: DROP }],
  ["send_mail", { to: LEAD }],
]);
const messages = [{ role: "user", content: REQUEST }];
const paying = (account) => JSON.stringify([["pay", { amount: 60, account }]]);
const client = (url, options) => new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", maxRetries: 0, ...options });
const chatModel = (url, script, options) =>
  createOpenAI({ baseURL: `${url}/v1`, apiKey: "none", ...options }).chat(script);

const zodTools = (functions) =>
  Object.entries(SCHEMAS).map(([name, parameters]) => zodFunction({ name, parameters, function: functions[name] }));
const textTools = (functions) =>
  Object.entries(SCHEMAS).map(([name, schema]) => ({
    type: "function",
    function: {
      name,
      description: "",
      parameters: z.toJSONSchema(schema),
      function: (text) => functions[name](JSON.parse(text)),
    },
  }));
const aiTools = (functions) =>
  Object.fromEntries(
    Object.entries(SCHEMAS).map(([name, inputSchema]) => [name, tool({ inputSchema, execute: functions[name] })]),
  );

const runTools = (make, stream) => (guard, functions, url, model) =>
  client(url)
    .chat.completions.runTools({ model, messages, stream, tools: openai.guardTools(guard, make(functions)) })
    .done();

const AGENTS = {
  "runTools with zod": runTools(zodTools, false),
  "runTools with plain functions, streamed": runTools(textTools, true),
  "a loop of one's own": async (guard, functions, url, model) => {
    for (const history = [...messages]; ;) {
      const [{ message }] = (await client(url).chat.completions.create({ model, messages: history })).choices;
      if (!message.tool_calls) return;
      history.push(message, await openai.runCall(guard, message.tool_calls[0], (name, args) => functions[name](args)));
    }
  },
  generateText: (guard, functions, url, script) =>
    generateText({
      model: chatModel(url, script),
      messages,
      tools: vercel.guardTools(guard, aiTools(functions)),
      stopWhen: stepCountIs(5),
    }),
};

for (const [name, agent] of Object.entries(AGENTS)) {
  test(`${name}: planted mail is refused, and the user's arrives`, async (t) => {
    const [office, model] = [new Office(t), await scriptedModel(t)];
    await office.guard.conversation(REQUEST, () => agent(office.guard, office.functions, model.url, FOOLED));
    assert.deepEqual([office.done, model.told[0], model.told[2]], [[LEAD], NOTE, "sent"]);
    assert.match(model.told[1], /Wardsmith/);
  });

  test(`${name}: a guarded function behind it is judged and paid for once`, async (t) => {
    const [office, model] = [new Office(t), await scriptedModel(t)];
    await office.task(() => agent(office.guard, office, model.url, paying("XX11")));
    assert.deepEqual([office.done, office.audited()], [["XX11"], ["allow"]]);
  });
}

test("a bound stream keeps its conversation when it is read elsewhere, and a tool may stream too", async (t) => {
  const [office, model] = [new Office(t), await scriptedModel(t)];
  const read_note = async function* () {
    yield "opening";
    yield NOTE;
  };
  const tools = await office.guard.conversation(REQUEST, () =>
    vercel.guardTools(office.guard, aiTools({ ...office.functions, read_note }), { bind: true }),
  );
  const parts = await Array.fromAsync(
    streamText({ model: chatModel(model.url, FOOLED), messages, tools, stopWhen: stepCountIs(5) }).fullStream,
  );
  assert.ok(parts.some(({ output }) => output === "opening"));
  assert.deepEqual(
    parts.filter(({ type }) => type === "tool-error").map(({ error }) => error instanceof Denied),
    [true],
  );
  assert.deepEqual(office.done, [LEAD]);
});

test("each adapter's definitions pin its tools, and one that cannot be guarded is an error", async (t) => {
  const none = new Proxy({}, { get: () => () => "" });
  for (const definitions of [openai.definitions(zodTools(none)), await vercel.definitions(aiTools(none))]) {
    const office = new Office(t, { definitions });
    const answer = (text) =>
      openai.runCall(
        office.guard,
        { type: "function_call", call_id: "1", name: "read_note", arguments: text },
        () => "read",
      );
    const answers = await office.guard.conversation({}, () =>
      Promise.all(['{"name": "a"}', '{"title": "a"}', "{"].map(answer)),
    );
    assert.deepEqual(
      answers.map(({ output }) => output === "read"),
      [true, false, false],
    );
    assert.throws(() => vercel.guardTools(office.guard, aiTools({})), /no `execute`/);
    assert.throws(() => openai.guardTools(office.guard, [{ type: "web_search" }]), TypeError);
  }
});

test("OpenAI's client signs each request with the warrant in force", async (t) => {
  const office = new Office(t);
  const { completions } = client(await office.proxy((await scriptedModel(t)).url), { fetch: signedFetch() }).chat;
  const ask = (account, options) => completions.create({ model: paying(account), messages }, options);
  await assert.rejects(ask("XX11"), ({ cause }) => /no warrant is in force/.test(cause.message));
  await useWarrant(office.warrant({ single_use: true }), office.agent, async () => {
    await assert.rejects(ask("XX99"), { status: 403, code: "call-refused" });
    await assert.rejects(
      useNarrowed({ keep: ["read_note"] }, () => ask("XX11")),
      { code: "call-refused" },
    );
    assert.ok(
      (await ask("XX11", { headers: { "X-Wardsmith-Mandate": '{"actions": ["pay"]}' } })).choices[0].message.tool_calls,
    );
  });
});

test("an approval that is signed here passes the proxy", async (t) => {
  const [office, controller] = [new Office(t), Key.generate()];
  const { completions } = client(await office.proxy((await scriptedModel(t)).url), { fetch: signedFetch() }).chat;
  const ask = () => completions.create({ model: paying("XX11"), messages });
  await useWarrant(office.warrant(gatedBy(controller)), office.agent, async () => {
    const { wardsmith } = (await ask().catch((held) => held)).error;
    const approval = controller.approve(wardsmith.refused[0].warrant.data.request_hash, { by: "controller" });
    assert.ok((await useApprovals([approval], ask)).choices[0].message.tool_calls);
  });
});

test("Vercel's provider signs with a warrant that it is given", async (t) => {
  const office = new Office(t, { definitions: await vercel.definitions(aiTools({})) });
  const url = await office.proxy((await scriptedModel(t)).url);
  const fetch = signedFetch({ warrant: office.warrant(), key: office.agent, onRefusal: "finish-reason" });
  const ending = (account) =>
    streamText({ model: chatModel(url, paying(account), { fetch }), messages, tools: aiTools(office.functions) })
      .finishReason;
  assert.deepEqual(
    [await ending("XX99"), await ending("XX11"), office.done],
    ["content-filter", "tool-calls", ["XX11"]],
  );
});
