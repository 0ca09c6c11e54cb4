/** Has a provider's client send the warrant in force, and its proof, to the model proxy. */

import { holding, inForce } from "./in-force.js";
import type { Key, Warrant } from "./warrants.js";

export interface SigningOptions {
  /** Give both to sign with them always. By default, what `useWarrant` has put in force when a request is sent. */
  warrant?: Warrant;
  key?: Key;
  /** How the proxy reports a turn whose calls it refused. By default an error, with the code `call-refused`. */
  onRefusal?: "error" | "finish-reason" | "text";
  /** This agent's name, and those of the agents that it takes over from. */
  agent?: string;
  after?: readonly string[];
  /** What sends the signed request. */
  fetch?: typeof fetch;
}

/** A `fetch` for a client that talks to the proxy. Each try is signed afresh. With no warrant, nothing is sent. */
export function signedFetch(options: SigningOptions = {}): typeof fetch {
  const { warrant, key, onRefusal = "error", agent, after = [], fetch: send = fetch } = options;
  if (!warrant !== !key) throw new TypeError("give both the warrant and its key, or neither");
  const fixed = warrant && key && holding(warrant, key);
  const named = {
    "x-wardsmith-on-refusal": onRefusal,
    "x-wardsmith-agent": agent,
    "x-wardsmith-after": after.join(","),
  };

  return async (input, init) => {
    const headers = new Headers(init?.headers ?? (input instanceof Request ? input.headers : undefined));
    // An upload cannot return a call, so it needs no warrant.
    if (!headers.get("content-type")?.includes("json")) return send(input, init);
    const { warrant, key, approvals } = fixed ?? inForce();
    const request = new Request(input, init);
    const body = new Uint8Array(await request.arrayBuffer());
    const signed = { path: new URL(request.url).pathname, body, mandate: headers.get("x-wardsmith-mandate") ?? "" };
    for (const [name, value] of Object.entries(named)) if (value && !headers.has(name)) headers.set(name, value);
    for (const [name, value] of Object.entries(warrant.prove(key, signed, approvals))) headers.set(name, value);
    const { url, method, signal, redirect } = request;
    return send(url, { method, signal, redirect, ...init, headers, body: request.body && body });
  };
}
