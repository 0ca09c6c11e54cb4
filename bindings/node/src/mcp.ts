/** Guards a server or a client of the MCP SDK, and carries the warrant in force from one to the other. */

import { type Denied, orRefusal } from "./errors.js";
import type { Guard } from "./guard.js";
import { held, signCall } from "./in-force.js";

type Fields = Record<string, unknown>;

export interface CallParams {
  name: string;
  arguments?: Fields;
  _meta?: Fields;
}

export interface McpClient<Rest extends unknown[], Result> {
  callTool(params: CallParams, ...rest: Rest): Promise<Result>;
}

/** A refused call's result. */
export interface Refusal {
  content: [{ type: "text"; text: string }];
  isError: true;
}

export interface ServerOptions {
  /**
   * Calls with one scope are one conversation. Derive it from who the caller is, never from what the caller says.
   * `extra` is what the transport knows of the request, such as its `authInfo`.
   */
  scope?: string | ((extra: Fields | undefined) => string);
}

interface Message {
  id?: string | number;
  method?: string;
  params?: CallParams & { task?: unknown };
  result?: unknown;
  error?: { code: number; message?: string };
}

type Deliver = (message: Message, extra?: Fields) => void;

interface Transport {
  send(message: object, options?: unknown): Promise<void>;
  onerror?: (error: Error) => void;
}

interface Connectable {
  connect(transport: never): Promise<void>;
  transport?: unknown;
}

/** `client.callTool`, signed with the warrant in force, for a gateway or a guarded server to check. */
export async function callSigned<Rest extends unknown[], Result>(
  client: McpClient<Rest, Result>,
  params: CallParams,
  ...rest: Rest
): Promise<Result> {
  const _meta = { ...params._meta, tenuo: signCall(params.name, params.arguments).meta };
  return client.callTool({ ...params, _meta }, ...rest);
}

/** `client.callTool`, checked here before it is sent. A refused call's result is an error with the reason. */
export async function callGuarded<Rest extends unknown[], Result>(
  guard: Guard,
  client: McpClient<Rest, Result>,
  params: CallParams,
  ...rest: Rest
): Promise<Result | Refusal> {
  const run = (): Promise<Result> => client.callTool(params, ...rest);
  return orRefusal(guard.current.call(params.name, params.arguments, run, { shown }), refusal);
}

/** Has an `McpServer` or a `Server` check each `tools/call`, with the warrant that it carries. Call it before `connect`. */
export function guardServer<Server extends Connectable | { server: Connectable }>(
  guard: Guard,
  server: Server,
  { scope = "local" }: ServerOptions = {},
): Server {
  const inner: Connectable = "server" in server ? server.server : server;
  if (inner.transport) throw new TypeError("this server is connected already; guard it first");
  const connect = inner.connect.bind(inner) as (transport: Transport) => Promise<void>;
  const scopeOf = typeof scope === "string" ? () => scope : scope;
  inner.connect = (transport: Transport) => connect(new Checked(guard, transport, scopeOf).asTransport());
  return server;
}

/** Stands between a transport and its server, so that no way of registering a tool goes around it. */
class Checked {
  /** What takes the server's answer to each running call. */
  readonly #running = new Map<Message["id"], (answer: Message, options: unknown) => void>();
  /** Messages reach the server in order, so that a cancellation cannot overtake its call. */
  #delivered = Promise.resolve();

  constructor(
    readonly guard: Guard,
    readonly transport: Transport,
    readonly scopeOf: (extra: Fields | undefined) => string,
  ) {}

  asTransport(): Transport {
    return new Proxy(this.transport, {
      get: (transport, key): unknown => {
        if (key === "send") return (message: Message, options: unknown) => this.#send(message, options);
        const value: unknown = Reflect.get(transport, key);
        return typeof value === "function" ? value.bind(transport) : value;
      },
      set: (transport, key, value: unknown) =>
        Reflect.set(transport, key, key === "onmessage" && value ? this.#receiver(value as Deliver) : value),
    });
  }

  async #send(message: Message, options: unknown): Promise<void> {
    const take = message.method === undefined ? this.#running.get(message.id) : undefined;
    if (!take) return this.transport.send(message, options);
    this.#running.delete(message.id);
    take(message, options);
  }

  #receiver(deliver: Deliver): Deliver {
    const report = (error: unknown): void =>
      this.transport.onerror?.(error instanceof Error ? error : new Error(String(error)));
    return (message, extra) => {
      const admit = (delivered: () => void): void => {
        if (message.method !== undefined && this.#running.has(message.id))
          throw new Error("a request reused the id of a running call");
        if (message.method === "tools/call")
          return void this.#answer(message, extra, deliver, delivered).catch(report).finally(delivered);
        deliver(message, extra);
        delivered();
      };
      this.#delivered = this.#delivered.then(() => new Promise<void>(admit)).catch(report);
    };
  }

  async #answer(message: Message, extra: Fields | undefined, deliver: Deliver, delivered: () => void): Promise<void> {
    const { id, params: sent = { name: "" } } = message;
    if (id === undefined) return;
    const params = { ...sent, ...without(sent, "_meta", "tenuo"), ...without(sent, "arguments", "_tenuo") };
    let options: unknown = { relatedRequestId: id };
    const run = (): Promise<Message> =>
      new Promise((resolve) => {
        this.#running.set(id, (answer, given) => {
          options = given ?? options;
          resolve(answer);
        });
        deliver({ ...message, params }, extra);
        delivered();
      });
    const checks = {
      presented: { mcp: sent },
      shown: ({ result, error }: Message) => (error ? refusal({ message: error.message ?? "" }) : shown(result)),
    };
    let answer: Message;
    try {
      // A task's result would be fetched later, and go unrecorded.
      if (params.task) throw new Error("a guarded tool cannot run as a task");
      // A warrant that was in force when the server started is not this caller's.
      const judged = held.run(undefined, () =>
        this.guard.conversation({ scope: this.scopeOf(extra), after: [] }, (conversation) =>
          conversation.call(String(params.name), params.arguments, run, checks),
        ),
      );
      answer = await orRefusal(judged, (denied) => ({ result: { ...refusal(denied), resultType: "complete" } }));
    } catch (error) {
      this.transport.onerror?.(new Error("Wardsmith could not check a call", { cause: error }));
      answer = { error: { code: -32603, message: "Wardsmith could not check this call, or record its result" } };
    }
    await this.transport.send({ jsonrpc: "2.0", ...answer, id }, options);
  }
}

/** One object among the params, less the key under which a warrant travels. */
function without(params: CallParams, within: "_meta" | "arguments", key: string): Partial<CallParams> {
  const fields = params[within];
  if (typeof fields !== "object" || fields === null || !(key in fields)) return {};
  return { [within]: Object.fromEntries(Object.entries(fields).filter(([name]) => name !== key)) };
}

/** A result without the protocol's own fields. */
function shown(result: unknown): Fields {
  return Object.fromEntries(Object.entries(result ?? {}).filter(([key]) => key !== "_meta" && key !== "resultType"));
}

function refusal({ message }: Pick<Denied, "message">): Refusal {
  return { content: [{ type: "text", text: message }], isError: true };
}
