/** The Rust half, whose values and errors cross as JSON text. */

import { createRequire } from "node:module";

import { ApprovalRequired, Denied, type Grounds, Unavailable } from "./errors.js";

export interface NativeKey {
  publicKey(): string;
  approve(requestHash: string, by: string, lifetime: string): string;
}

export interface NativeTemplate {
  mint(root: NativeKey, link: string): NativeWarrant;
}

export interface NativeWarrant {
  about(): string;
  hasTool(name: string): boolean;
  narrow(key: NativeKey, link: string, template?: NativeTemplate): NativeWarrant;
  sign(key: NativeKey, tool: string, args: string, approvals: readonly string[]): string;
  prove(key: NativeKey, path: string, body: Uint8Array, mandate: Uint8Array, approvals: readonly string[]): string;
}

export interface NativeVerifier {
  check(carried: string, tool: string, args: string): void;
  setRoots(roots: readonly string[]): void;
  setRevocations(signedList: string): void;
}

export interface NativeCheckpoint {
  hasTool(tool: string): boolean;
  judge(asked: string, carried: string): Promise<string>;
  judgeHeld(asked: string, warrant: NativeWarrant, key: NativeKey, approvals: readonly string[]): Promise<string>;
  run(order: string): Promise<string>;
  close(): void;
}

interface Addon {
  VERSION: string;
  untrusted(text: string, source: string): string;
  Key: { generate(): NativeKey; load(path: string): NativeKey; fromPem(pem: string): NativeKey };
  Template: { parse(text: string, tools?: string): NativeTemplate; load(path: string, tools?: string): NativeTemplate };
  Warrant: { parse(text: string): NativeWarrant };
  Verifier: new (roots: readonly string[], demands: string) => NativeVerifier;
  Checkpoint: new (plan: string) => NativeCheckpoint;
}

type Packed =
  | { kind: "invalid" | "unavailable"; message: string }
  | {
      kind: "refused";
      message: string;
      refused: Grounds & { is_held: boolean; approval_id: string | null; request_hash: string | null };
    };

function load(): Addon {
  const target = `${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url)(`./${target}/wardsmith.node`) as Addon;
  } catch (cause) {
    throw new Error(`this copy of wardsmith has no native half that loads on ${target}; build one there`, { cause });
  }
}

export const addon = load();

function unpacked(error: unknown): unknown {
  if (!(error instanceof Error) || !error.message.startsWith('{"')) return error;
  const packed = JSON.parse(error.message) as Packed;
  if (packed.kind !== "refused") return new (packed.kind === "invalid" ? TypeError : Unavailable)(packed.message);
  const { message, refused } = packed;
  if (!refused.is_held) return new Denied(message, refused);
  return new ApprovalRequired(message, refused, refused.approval_id ?? undefined, refused.request_hash ?? undefined);
}

/** Calls the Rust half, and throws our own errors. */
export function native<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw unpacked(error);
  }
}

/** The same for what runs on a worker thread, and gives JSON. */
export async function nativeJob<T = void>(work: () => Promise<string>): Promise<T> {
  try {
    return JSON.parse(await work()) as T;
  } catch (error) {
    throw unpacked(error);
  }
}

/** Has the checkpoint do one thing. */
export function order<T = void>(checkpoint: NativeCheckpoint, what: string, given: object = {}): Promise<T> {
  const whole = (_: string, value: unknown): unknown => (typeof value === "string" ? value.toWellFormed() : value);
  return nativeJob<T>(() => checkpoint.run(JSON.stringify({ do: what, ...given }, whole)));
}
