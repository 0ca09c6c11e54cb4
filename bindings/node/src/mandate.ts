/** What the user asked for, as data. It grants what it names and nothing else, and a conversation's mandates add up. */
export interface Mandate {
  /** Kinds of action, such as `send` and `pay`, or the names of tools. */
  actions?: readonly string[];
  /** The kinds of thing to act on. */
  objects?: readonly string[];
  /** Addresses, accounts, links and channels. */
  parties?: readonly string[];
  /** First names. */
  people?: readonly string[];
  /** Ids, names and paths. A folder stands for what is under it. */
  targets?: readonly string[];
  /** Parties and people that must get nothing. */
  forbidden?: readonly string[];
  /** The most that may be paid under this mandate, in all. */
  amount?: number | string;
  /** Words that say what the task is about. */
  topics?: readonly string[];
  /** What may supply values that the user did not spell out, as in "pay the bill in this file". */
  sources?: readonly (Origin & { supplies?: readonly ("address" | "account" | "link" | "name" | "member")[] })[];
  /** Whose orders count as the user's, for these kinds of action alone. */
  delegations?: readonly (Origin & { actions?: readonly string[] })[];
  /** The user's own words, any run of which may name a target. */
  passages?: readonly string[];
}

interface Origin {
  from?: readonly string[];
  about?: readonly string[];
  earlier?: boolean;
}
