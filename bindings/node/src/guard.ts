/** A policy in force, and the wrapper that puts functions behind it. */

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { resolve } from "node:path";

import { Conversation } from "./conversation.js";
import { held } from "./in-force.js";
import type { Mandate } from "./mandate.js";
import { addon, native, type NativeCheckpoint, order } from "./native.js";

export interface GuardOptions {
  /** The public keys whose warrants are trusted. */
  roots?: readonly string[];
  /** A gateway's configuration. Its `warrants` section gives more roots, a revocation list and receipts. */
  config?: string;
  /** A SQLite file or a `redis://` URL. By default `$WARDSMITH_STATE`, or else this policy's own file. */
  state?: string;
  /** Where decisions are appended. By default, this policy's own file. */
  auditLog?: string;
  /** The name in the audit log. */
  caller?: string;
  /** Refuse nothing, and append episodes for `wardsmith analyze --traces` to this file. */
  dangerObserve?: string;
}

export interface ConversationOptions {
  /** What the user wrote. */
  request?: string;
  /** What they asked for, as data. */
  mandate?: Mandate;
  /** Goes on from what an earlier conversation of this scope read, in any process on the same store. */
  scope?: string;
  /** The system prompt, for the policy's `replies`. */
  instructions?: string;
  /** The scopes that it takes over from, in place of the conversation that it is opened inside. May be empty. */
  after?: readonly string[];
}

/** A call that the policy holds for a person. `summary` is the text to show them. */
export interface HeldCall {
  id: string;
  scope: string;
  tool: string;
  arguments: Record<string, unknown>;
  summary: string;
}

/** How far a person's yes reaches, as in `wardsmith approvals`, or their no. */
export type Answer = "once" | "always" | "conversation" | "conversation-wide" | "project" | "project-wide" | "refuse";

/** What one call spent, as `wardsmith spent list --json` has it. */
export interface Spending {
  id: string;
  outcome: string;
  [field: string]: unknown;
}

/** The checkpoint that `wardsmith gateway` runs, in this process. Make one, and share it between tasks. */
export class Guard {
  readonly #checkpoint: NativeCheckpoint;
  readonly #current = new AsyncLocalStorage<Conversation>();
  readonly #isObserving: boolean;

  /** `policy` is `policy.yaml`, with `tools.lock.json` beside it. It is reloaded when it changes. */
  constructor(policy: string, options: GuardOptions = {}) {
    const {
      roots = [],
      config,
      state = process.env.WARDSMITH_STATE,
      auditLog,
      caller = "node",
      dangerObserve,
      ...rest
    } = options;
    refuseUnknown(rest);
    const isRemote = state?.includes("://");
    const plan = {
      policy: resolve(policy),
      roots,
      config: absolute(config),
      state: isRemote ? state : absolute(state),
      audit_log: absolute(auditLog),
      caller,
      observe: absolute(dangerObserve),
    };
    // A refusal quotes these flags, and a URL may hold a password.
    const flags = Object.entries({
      policy: plan.policy,
      state: isRemote ? "URL" : plan.state,
      "audit-log": plan.audit_log,
    })
      .map(([name, value]) => (value ? ` --${name} ${shellWord(value)}` : ""))
      .join("");
    this.#checkpoint = native(() => new addon.Checkpoint(JSON.stringify({ ...plan, flags })));
    this.#isObserving = Boolean(dangerObserve);
    if (this.#isObserving) {
      process.emitWarning("Wardsmith is only observing: nothing is blocked");
      process.once("exit", () => this.close());
    }
  }

  /**
   * Judges the calls in `work`, and in all that it starts, as one conversation. A text stands for `{ request }`.
   *
   * Opened inside another, it is a helper: it has read what that one has, and that one what it has by its end.
   */
  async conversation<T>(
    given: string | ConversationOptions,
    work: (conversation: Conversation) => T | PromiseLike<T>,
  ): Promise<T> {
    const options = typeof given === "string" ? { request: given } : given;
    const { request, mandate, scope = randomUUID(), instructions = "", after, ...rest } = options;
    refuseUnknown(rest);
    if (typeof after === "string") throw new TypeError("`after` is a list of scopes");
    const conversation = new Conversation(this.#checkpoint, scope, instructions);
    const outer = after ? undefined : this.#current.getStore();
    for (const giver of outer ? [outer.scope] : (after ?? [])) await conversation.follow(giver);
    if (request?.trim()) await conversation.addRequest(request);
    if (mandate) await conversation.addMandate(mandate);
    try {
      return await this.#current.run(conversation, work, conversation);
    } finally {
      await outer?.follow(scope);
    }
  }

  /** The conversation that this code runs in. Outside any it throws, so that no call goes unchecked. */
  get current(): Conversation {
    const conversation = this.#current.getStore();
    if (!conversation) throw new Error("a guarded tool was called outside `guard.conversation(…)`");
    return conversation;
  }

  /** Ties `work` to the conversation and the warrant of this moment, for a callback that will run elsewhere. */
  bind<Given extends unknown[], T>(work: (...given: Given) => T): (...given: Given) => T {
    const [conversation, warrant] = [this.current, held.getStore()];
    return (...given) => this.#current.run(conversation, () => held.run(warrant, work, ...given));
  }

  /**
   * Checks each call to `run`, and records its result. Its first parameter is the model's arguments, as one object.
   * Any others are the program's own, and are not checked.
   */
  tool<Args, Rest extends unknown[], T>(
    name: string,
    run: (args: Args, ...rest: Rest) => T | PromiseLike<T>,
  ): (args: Args, ...rest: Rest) => Promise<T> {
    this.expectTool(name);
    return async (args, ...rest) => this.current.callFunction(name, args, () => run(args, ...rest));
  }

  /** @internal */
  expectTool(name: string): void {
    if (this.#isObserving || this.#checkpoint.hasTool(name)) return;
    throw new TypeError(`the policy has no tool \`${name}\`; run \`wardsmith analyze\` again`);
  }

  /** The calls that wait for a person, oldest first. */
  heldCalls(): Promise<HeldCall[]> {
    return order(this.#checkpoint, "held");
  }

  /** Records a person's answer to a held call, which is then made again. False if it no longer waits. */
  answer(id: string, answer: Answer, { by }: { by: string }): Promise<boolean> {
    return order(this.#checkpoint, "answer", { id, answer, by });
  }

  /** What each call has spent of its warrant's budgets, oldest first. */
  spent(): Promise<Spending[]> {
    return order(this.#checkpoint, "spent");
  }

  /** Gives back what a call spent, on a person's word that it failed. With no result on record, a `TypeError`. */
  release(id: string, word: { by: string; reason: string; dangerUnknownOutcome?: boolean }): Promise<void> {
    return order(this.#checkpoint, "release", { dangerUnknownOutcome: false, ...word, id });
  }

  /** Writes out observed episodes and lets go of the store. A later call opens it again. */
  close(): void {
    this.#checkpoint.close();
  }
}

function refuseUnknown(rest: object): void {
  const [name] = Object.keys(rest);
  if (name !== undefined) throw new TypeError(`there is no option \`${name}\``);
}

function absolute(path: string | undefined): string | undefined {
  return path ? resolve(path) : undefined;
}

function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
