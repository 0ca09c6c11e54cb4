/** The errors that are ours. Bad input is a `TypeError`. */

export interface Grounds {
  gate: string;
  rule: string;
  reason: string;
}

/** A call was refused, and did not run. Its message quotes no value, so it is fit to give to the model. */
export class Denied extends Error implements Grounds {
  override name = "Denied";
  readonly gate: string;
  readonly rule: string;
  readonly reason: string;

  constructor(message: string, { gate, rule, reason }: Grounds) {
    super(message);
    this.gate = gate;
    this.rule = rule;
    this.reason = reason;
  }
}

/** A call that would pass once a person has approved it. */
export class ApprovalRequired extends Denied {
  override name = "ApprovalRequired";

  constructor(
    message: string,
    grounds: Grounds,
    /** Where the policy holds the call: for `Guard.answer`. */
    readonly approvalId?: string,
    /** Where the warrant does: for `Key.approve`. */
    readonly requestHash?: string,
  ) {
    super(message, grounds);
  }
}

/** The store or the audit log cannot be used, so what would have been recorded must not reach the model. */
export class Unavailable extends Error {
  override name = "Unavailable";
}

/** Gives what `work` gives, or else what `instead` makes of its refusal. */
export async function orRefusal<T, R>(work: Promise<T>, instead: (denied: Denied) => R): Promise<T | R> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Denied) return instead(error);
    throw error;
  }
}
