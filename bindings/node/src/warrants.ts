/** Keys, templates and warrants. A public key is its hex text, and a lifetime is in seconds. */

import {
  addon,
  native,
  type NativeKey,
  type NativeTemplate,
  type NativeVerifier,
  type NativeWarrant,
} from "./native.js";
import { exactJson } from "./values.js";

/** What a template is filled from. Take it from your own records, never from a model. */
export type Facts = Record<string, unknown>;

/** A call's warrant and proof, ready to send: `meta` goes in MCP's `_meta.tenuo`, or `headers` in a request. */
export interface SignedCall {
  meta: Record<string, unknown>;
  headers: Record<string, string>;
}

/** The same as it arrived: that `meta`, those `headers`, or all the params of an MCP call. */
export type Presented = { meta: unknown } | { headers: Headers | Record<string, unknown> } | { mcp: unknown };

/** How a new link is narrower than its parent. With nothing set, it allows the same. */
export interface Narrowing {
  /** By default, the key that narrows. */
  holder?: string;
  /** The tools to keep. Give this, or a `template` with its `facts`. */
  keep?: readonly string[];
  template?: Template;
  facts?: Facts;
  lifetime?: number;
}

/** A request to the model proxy, byte for byte. */
export interface ProxyRequest {
  path: string;
  body: Uint8Array;
  /** The value of its `X-Wardsmith-Mandate`. */
  mandate?: string;
}

/** A private key. It never shows in a log or in JSON. */
export class Key {
  readonly publicKey: string;

  private constructor(/** @internal */ readonly inner: NativeKey) {
    this.publicKey = inner.publicKey();
  }

  static generate(): Key {
    return new Key(native(() => addon.Key.generate()));
  }

  /** Reads a file from `wardsmith warrant keygen`. */
  static load(path: string): Key {
    return new Key(native(() => addon.Key.load(path)));
  }

  static fromPem(pem: string): Key {
    return new Key(native(() => addon.Key.fromPem(pem)));
  }

  /** Signs an approval of the one call that has this hash. */
  approve(requestHash: string, { by, lifetime = 300 }: { by: string; lifetime?: number }): string {
    return native(() => this.inner.approve(requestHash, by, exactJson(lifetime)));
  }
}

/** What one kind of task may do. `tools` is the lock to check it against, or `null` to go without. */
export class Template {
  private constructor(/** @internal */ readonly inner: NativeTemplate) {}

  /** Takes YAML, or the same as an object. */
  static parse(source: string | object, { tools }: { tools: string | null }): Template {
    const text = typeof source === "string" ? source : exactJson(source);
    return new Template(native(() => addon.Template.parse(text, tools ?? undefined)));
  }

  static load(path: string, { tools }: { tools: string | null }): Template {
    return new Template(native(() => addon.Template.load(path, tools ?? undefined)));
  }

  /** Signs a warrant for one task. `lifetime` can only shorten the template's. */
  mint(root: Key, link: { holder: string; facts?: Facts; lifetime?: number }): Warrant {
    return new Warrant(native(() => this.inner.mint(root.inner, exactJson(link))));
  }
}

/** A signed chain. `String(warrant)` is its text. */
export class Warrant {
  readonly id: string;
  readonly holder: string;
  /** In seconds since 1970. */
  readonly expiresAt: number;
  /** The tools that its template left out for want of a fact, and why. */
  readonly withheld: Readonly<Record<string, string>>;
  /** @internal */
  readonly inner: NativeWarrant;
  readonly #text: string;

  /** @internal */
  constructor(inner: NativeWarrant) {
    const about = JSON.parse(inner.about()) as Pick<Warrant, "id" | "holder" | "expiresAt" | "withheld"> & {
      text: string;
    };
    ({
      id: this.id,
      holder: this.holder,
      expiresAt: this.expiresAt,
      withheld: this.withheld,
      text: this.#text,
    } = about);
    this.inner = inner;
  }

  /** Reads the text that the issuer, or a parent agent, gave. */
  static parse(text: string): Warrant {
    return new Warrant(native(() => addon.Warrant.parse(text)));
  }

  hasTool(name: string): boolean {
    return this.inner.hasTool(name);
  }

  /** Adds a link, signed with the holder's `key`. One that would allow more throws `Denied`. */
  narrow(key: Key, { template, ...link }: Narrowing = {}): Warrant {
    return new Warrant(native(() => this.inner.narrow(key.inner, exactJson(link), template?.inner)));
  }

  /** Signs one call, for a gateway or a service to check. */
  sign(key: Key, tool: string, args: unknown, approvals: readonly string[] = []): SignedCall {
    return JSON.parse(native(() => this.inner.sign(key.inner, tool, exactJson(args), approvals))) as SignedCall;
  }

  /** Signs one request to the model proxy, and gives the headers to add. `signedFetch` does this for a client. */
  prove(
    key: Key,
    { path, body, mandate = "" }: ProxyRequest,
    approvals: readonly string[] = [],
  ): Record<string, string> {
    const headers = native(() => this.inner.prove(key.inner, path, body, Buffer.from(mandate, "latin1"), approvals));
    return JSON.parse(headers) as Record<string, string>;
  }

  toString(): string {
    return this.#text;
  }

  toJSON(): string {
    return this.#text;
  }
}

export interface VerifierOptions {
  /** Refuse everything once the revocation list is older than this. */
  maxListAge?: number;
  /** Take each proof once, whatever the warrant says. */
  singleUse?: boolean;
  /** The clearance that each tool needs. */
  clearances?: Record<string, number>;
}

/** Checks signed calls with no policy. Budgets and used proofs are kept in memory. */
export class Verifier {
  readonly #inner: NativeVerifier;

  constructor(roots: readonly string[], options: VerifierOptions = {}) {
    this.#inner = native(() => new addon.Verifier(roots, exactJson(options)));
  }

  /** Spends what the call costs, or throws `Denied`. */
  check(presented: Presented, tool: string, args: unknown): void {
    native(() => this.#inner.check(presentedJson(presented), tool, exactJson(args)));
  }

  setRoots(roots: readonly string[]): void {
    native(() => this.#inner.setRoots(roots));
  }

  setRevocations(signedList: string): void {
    native(() => this.#inner.setRevocations(signedList));
  }
}

/** @internal */
export function presentedJson(presented: Presented | undefined): string {
  const headers = presented && "headers" in presented ? presented.headers : undefined;
  return JSON.stringify(headers instanceof Headers ? { headers: Object.fromEntries(headers) } : (presented ?? {}));
}
