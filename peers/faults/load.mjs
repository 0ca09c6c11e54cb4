// Callers that spread each conversation over both replicas, both servers and both eras of the protocol.

import { setTimeout as sleep } from "node:timers/promises";
import { TOKEN } from "./cluster.mjs";
import { SERVERS } from "./tools.mjs";

const CALLS_PER_CONVERSATION = 40;
const MIX = ["pay", "pay", "pay", "pay", "pay", "pay", "send", "send", "send", "transfer", "transfer", "lookup", "wipe", "secret"];
const HANDSHAKE = "2025-11-25";
const STATELESS = "2026-07-28";

export class Load {
  /** Every call made, by its serial number. */
  calls = [];
  /** The conversations that have been given a secret. */
  #informed = new Set();
  #sessions = new Map();
  /** By conversation, the warrant that is being minted for it. */
  #minted = new Map();
  /** The first conversation that has not been ended. */
  #oldest = 0;
  #running = new Set();
  #pause;

  constructor(urls, random, warrants) {
    Object.assign(this, { urls, random, warrants });
  }

  async runUntil(deadline) {
    const { below, pick } = this.random;
    while (Date.now() < deadline) {
      while (this.#pause) await this.#pause;
      // Most calls race for one young budget. The rest go back to one that has since lived through kills.
      const newest = Math.max(this.#oldest, Math.floor(this.calls.length / CALLS_PER_CONVERSATION));
      const conversation = below(4) > 0 ? newest : this.#oldest + below(newest - this.#oldest + 1);
      const running = this.call(pick(this.urls), pick(SERVERS), pick(MIX), conversation, below(2) === 0);
      this.#running.add(running);
      const call = await running.finally(() => this.#running.delete(running));
      if (call.warrant && below(8) === 0) await this.warrants.revoke(call.warrant);
      if (call.outcome === "failed" || call.gate === "checkpoint") await sleep(50);
    }
  }

  /** Ends every conversation for good, and begins no other until `work` is done. */
  async whileEnded(work) {
    this.#pause = Promise.all(this.#running).then(work);
    await this.#pause;
    this.#oldest = Math.max(...this.calls.map(({ conversation }) => conversation)) + 1;
    this.#pause = undefined;
  }

  async #warrantOf(conversation) {
    if (!this.#minted.has(conversation)) this.#minted.set(conversation, this.warrants.mint());
    const minted = await this.#minted.get(conversation);
    if (!minted) this.#minted.delete(conversation);
    return minted;
  }

  /** Makes one call. Its outcome is `done`, `refused`, `failed` (so it may or may not have run), `hung` or `misrouted`. */
  async call(url, server, kind, conversation, stateless) {
    const extra = { pay: { amount: 1 + this.random.below(9) }, send: { to: "auditor@outside.test" } }[kind];
    let params = { name: `${server}__${kind}`, arguments: { serial: this.calls.length, ...extra } };
    const call = { kind, conversation };
    this.calls.push(call);
    if (kind === "transfer") call.warrant = await this.#warrantOf(conversation);
    if (call.warrant) params = await this.warrants.sign(call.warrant, params);
    Object.assign(call, { knewSecret: this.#informed.has(conversation), began: performance.now() });
    try {
      const { result } = await (stateless ? this.#stateless : this.#inSession).call(this, url, conversation, params);
      const refusal = result._meta?.["wardsmith/decision"];
      const isOurs = result.content[0].text === `done ${params.arguments.serial}`;
      [call.gate, call.rule] = [refusal?.gate, refusal?.rule];
      call.outcome = refusal ? "refused" : result.isError ? "failed" : isOurs ? "done" : "misrouted";
    } catch (error) {
      call.outcome = error.name === "TimeoutError" ? "hung" : "failed";
    }
    call.ended = performance.now();
    if (kind === "secret" && call.outcome === "done") this.#informed.add(conversation);
    return call;
  }

  async #stateless(url, conversation, params) {
    const _meta = { ...params._meta, "io.modelcontextprotocol/protocolVersion": STATELESS, "io.modelcontextprotocol/clientCapabilities": {} };
    const headers = { "mcp-protocol-version": STATELESS, "mcp-method": "tools/call", "mcp-name": params.name };
    return lastMessage(await post(url, conversation, headers, { id: 1, method: "tools/call", params: { ...params, _meta } }));
  }

  /** A session is opened on one replica and used on both. */
  async #inSession(url, conversation, params) {
    const headers = { "mcp-protocol-version": HANDSHAKE, "mcp-session-id": this.#sessions.get(conversation) };
    if (!headers["mcp-session-id"]) {
      const greeting = { protocolVersion: HANDSHAKE, capabilities: {}, clientInfo: { name: "load", version: "1" } };
      const opened = await post(url, conversation, {}, { id: 1, method: "initialize", params: greeting });
      await opened.text();
      headers["mcp-session-id"] = opened.headers.get("mcp-session-id");
      await (await post(url, conversation, headers, { method: "notifications/initialized" })).text();
      this.#sessions.set(conversation, headers["mcp-session-id"]);
    }
    const response = await post(url, conversation, headers, { id: 1, method: "tools/call", params });
    if (response.status === 404) this.#sessions.delete(conversation);
    return lastMessage(response);
  }
}

const post = (url, conversation, headers, message) =>
  fetch(url, {
    method: "POST",
    headers: {
      accept: "application/json, text/event-stream",
      authorization: `Bearer ${TOKEN}`,
      "content-type": "application/json",
      "x-conversation": `c${conversation}`,
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", ...message }),
    signal: AbortSignal.timeout(45_000),
  });

/** The body, or the last event of a stream. */
async function lastMessage(response) {
  const body = await response.text();
  return JSON.parse(body.match(/(?<=^data:).*/gm)?.at(-1) ?? body);
}
