/** Limits what a fooled AI agent can do with its tools. */

import { addon } from "./native.js";

export { type CheckOptions, Conversation, type Permit } from "./conversation.js";
export type { Definition } from "./definition.js";
export { ApprovalRequired, Denied, Unavailable } from "./errors.js";
export {
  type Answer,
  type ConversationOptions,
  Guard,
  type GuardOptions,
  type HeldCall,
  type Spending,
} from "./guard.js";
export { currentWarrant, signCall, useApprovals, useNarrowed, useWarrant } from "./in-force.js";
export type { Mandate } from "./mandate.js";
export { signedFetch, type SigningOptions } from "./proxy.js";
export { Key, Template, Verifier, Warrant } from "./warrants.js";
export type { Facts, Narrowing, Presented, ProxyRequest, SignedCall, VerifierOptions } from "./warrants.js";

export const VERSION: string = addon.VERSION;

/** Marks a stranger's text, for a place in a user's message. Nothing in `text` can close the mark. */
export function untrusted(text: string, source = ""): string {
  return addon.untrusted(text, source);
}
