// The application's side of warrants: it mints and revokes at whichever issuer answers, and signs its agent's calls.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { WARDSMITH, scratch, write } from "../mcp/harness.mjs";

export const ISSUER_TOKEN = "token-with-which-the-fault-test-mints";

const warrant = async (...args) => (await promisify(execFile)(WARDSMITH, ["warrant", ...args], { env: { HOME: scratch } })).stdout.trim();
export const newKey = (name) => warrant("keygen", join(scratch, name));

export class Warrants {
  constructor(urls, holder) {
    Object.assign(this, { urls, holder });
  }

  /** Nothing, if no issuer can mint now. */
  async mint() {
    const minted = await this.#post("warrants", { template: "task", holder: this.holder });
    return minted && { id: minted.id, file: write(`warrants/${minted.id}`, minted.warrant) };
  }

  async revoke(minted) {
    if (await this.#post("revocations", { id: minted.id })) minted.revokedAt ??= performance.now();
  }

  /** A call's parameters, with the warrant and a proof. */
  async sign({ file }, params) {
    const flags = ["--key", join(scratch, "agent.key"), "--tool", params.name, "--arguments", JSON.stringify(params.arguments)];
    return JSON.parse(await warrant("sign", file, ...flags));
  }

  async #post(path, body) {
    this.urls.reverse();
    for (const url of [...this.urls]) {
      const options = { method: "POST", headers: { authorization: `Bearer ${ISSUER_TOKEN}` }, body: JSON.stringify(body) };
      const answer = await fetch(`${url}/v1/${path}`, options).then((got) => got.ok && got.json()).catch(() => false);
      if (answer) return answer;
    }
  }
}
