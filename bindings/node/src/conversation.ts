/** One conversation's way through the checkpoint: what was asked, each call, and each result. */

import { AsyncLocalStorage } from "node:async_hooks";
import { isDeepStrictEqual } from "node:util";

import { type Held, held } from "./in-force.js";
import type { Mandate } from "./mandate.js";
import { type NativeCheckpoint, nativeJob, order } from "./native.js";
import { exactJson, resultJson } from "./values.js";
import { type Presented, presentedJson } from "./warrants.js";

export interface CheckOptions {
  /** The warrant that another party sent with the call. By default, the call is signed with the one in force. */
  presented?: Presented;
  /** The tool works on this machine, so the links in its paths are followed and judged too. True by default. */
  local?: boolean;
}

/** A call that was allowed, paid for and audited. */
export interface Permit {
  /** Records what the tool answered. Give the result to the model only after this has settled. */
  record(result: unknown): Promise<void>;
  /** Records a tool's failure, whose text the model may be shown too. */
  recordError(error: unknown): Promise<void>;
}

/** A call that is running, which one guarded function behind it may take as its own. */
interface Running {
  conversation: Conversation;
  tool: string;
  args: string;
  held: Held | undefined;
  isTaken: boolean;
}

const running = new AsyncLocalStorage<Running>();

/** All that one model has read. Get one from `Guard.conversation`. */
export class Conversation {
  readonly scope: string;
  readonly #checkpoint: NativeCheckpoint;
  readonly #instructions: string;

  /** @internal */
  constructor(checkpoint: NativeCheckpoint, scope: string, instructions: string) {
    this.scope = scope;
    this.#checkpoint = checkpoint;
    this.#instructions = instructions.toWellFormed();
  }

  /** Records a turn of the user's. Its values gain a trusted origin, so mark what the user did not write. */
  addRequest(text: string): Promise<void> {
    return this.#order("request", { text });
  }

  /** Records what the user asked for, as data. It adds to what the conversation has, and so does its `amount`. */
  async addMandate(mandate: Mandate): Promise<void> {
    await this.#order("mandate", { mandate: exactJson(mandate) });
  }

  /** Records text that the model sees and no guarded tool returned, such as a retrieved document. */
  addUntrusted(text: string, source: string): Promise<void> {
    return this.#order("read", { source, text });
  }

  /** Records a hand-off: whatever the conversation with that scope has read, this one has read. */
  follow(scope: string): Promise<void> {
    return this.#order("follow", { giver: scope });
  }

  /** Gives back the agent's words, or throws `Denied` if they repeat what the policy's `replies` keep private. */
  async checkReply(text: string): Promise<string> {
    await this.#order("checkReply", { text, instructions: this.#instructions });
    return text;
  }

  /** Judges a call, or throws `Denied`. */
  async check(tool: string, args: unknown, { presented, local = true }: CheckOptions = {}): Promise<Permit> {
    const call = { tool, arguments: exactJson(args) };
    const asked = JSON.stringify({ ...call, scope: this.scope, local, instructions: this.#instructions });
    const own = presented ? undefined : held.getStore();
    await nativeJob(() =>
      own
        ? this.#checkpoint.judgeHeld(asked, own.warrant.inner, own.key.inner, own.approvals)
        : this.#checkpoint.judge(asked, presentedJson(presented)),
    );
    const record = async (result: unknown): Promise<void> =>
      this.#order("record", { ...call, result: resultJson(result) });
    const recordError = (error: unknown): Promise<void> =>
      record({
        content: [{ type: "text", text: error instanceof Error ? error.message : String(error) }],
        isError: true,
      });
    return { record, recordError };
  }

  /** Judges a call, runs it, and records its result, or the part of it that is `shown` to the model. */
  call<T>(
    tool: string,
    args: unknown,
    run: () => T | PromiseLike<T>,
    options: CheckOptions & { shown?: (result: T) => unknown } = {},
  ): Promise<T> {
    return this.#call(tool, args, run, options, false);
  }

  /**
   * The same for a guarded function. Behind an adapter that has just judged this very call, it is not paid for again.
   * @internal
   */
  async callFunction<T>(tool: string, args: unknown, run: () => T | PromiseLike<T>): Promise<T> {
    const outer = running.getStore();
    const isSameSetting = outer?.conversation === this && outer.tool === tool && outer.held === held.getStore();
    if (!isSameSetting || outer.isTaken || !isSameJson(outer.args, exactJson(args)))
      return this.#call(tool, args, run, {}, true);
    outer.isTaken = true;
    return run();
  }

  async #call<T>(
    tool: string,
    args: unknown,
    run: () => T | PromiseLike<T>,
    { shown, ...options }: CheckOptions & { shown?: (result: T) => unknown },
    isTaken: boolean,
  ): Promise<T> {
    const call: Running = { conversation: this, tool, args: exactJson(args), held: held.getStore(), isTaken };
    const permit = await this.check(tool, args, options);
    let result: T;
    try {
      result = await running.run(call, run);
    } catch (error) {
      await permit.recordError(error);
      throw error;
    } finally {
      call.isTaken = true;
    }
    await permit.record(shown ? shown(result) : result);
    return result;
  }

  #order(what: string, given: object): Promise<void> {
    return order(this.#checkpoint, what, { scope: this.scope, ...given });
  }
}

/** A schema's parser may put the keys in another order. */
function isSameJson(one: string, other: string): boolean {
  const exact = (text: string): unknown =>
    JSON.parse(text, (_, value: unknown, about?: { source?: string }) => about?.source ?? value);
  return isDeepStrictEqual(exact(one), exact(other));
}
