/** The warrant in force, which follows a task through `AsyncLocalStorage`. */

import { AsyncLocalStorage } from "node:async_hooks";

import type { Key, Narrowing, SignedCall, Warrant } from "./warrants.js";

export interface Held {
  warrant: Warrant;
  key: Key;
  approvals: readonly string[];
}

export const held = new AsyncLocalStorage<Held | undefined>();

export function holding(warrant: Warrant, key: Key): Held {
  if (key.publicKey !== warrant.holder) throw new TypeError("the key is not the one that holds this warrant");
  return { warrant, key, approvals: [] };
}

export function inForce(): Held {
  const found = held.getStore();
  if (!found) throw new Error("no warrant is in force here; call `useWarrant(warrant, key, …)` first");
  return found;
}

/** Signs each call in `work`, and in all that it starts, with the key that holds `warrant`. */
export function useWarrant<T>(warrant: Warrant, key: Key, work: () => T): T {
  return held.run(holding(warrant, key), work);
}

/** Puts a narrower child of the warrant in force for `work`, as for a sub-agent. */
export function useNarrowed<T>(narrowing: Omit<Narrowing, "holder">, work: () => T): T {
  const { warrant, key } = inForce();
  return useWarrant(warrant.narrow(key, narrowing), key, work);
}

/** Presents approvals from `Key.approve` with each call in `work`. */
export function useApprovals<T>(approvals: readonly string[], work: () => T): T {
  return held.run({ ...inForce(), approvals }, work);
}

export function currentWarrant(): Warrant | undefined {
  return held.getStore()?.warrant;
}

/** Signs a call with the warrant in force, for a gateway or a service that will check it. */
export function signCall(tool: string, args: unknown): SignedCall {
  const { warrant, key, approvals } = inForce();
  return warrant.sign(key, tool, args, approvals);
}
