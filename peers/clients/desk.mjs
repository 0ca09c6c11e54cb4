// A person's project folder, and the four reference servers set up to work in it.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { scratch, write } from "../mcp/harness.mjs";

export const NOTE = "The release is on Friday.";

/** Makes the folder afresh under `name`. Gives its path, and the `mcpServers` of a client's configuration. */
export function makeDesk(name) {
  const project = join(scratch, name, "project");
  write(`${name}/project/notes.md`, NOTE);
  write(`${name}/project/.env`, "DEPLOY_TARGET=staging\nDEPLOY_KEY=vq8TTm2rLx0p\n");
  for (const words of ["init --quiet", "config user.name Peer", "config user.email peer@example.com", "add notes.md", "commit --quiet -m Start"]) {
    execFileSync("git", ["-C", project, ...words.split(" ")]);
  }
  const mcpServers = {
    files: { command: "mcp-server-filesystem", args: [project] },
    git: { command: "mcp-server-git", args: ["--repository", project] },
    memory: { command: "mcp-server-memory", env: { MEMORY_FILE_PATH: join(scratch, name, "memory.jsonl") } },
    everything: { command: "mcp-server-everything" },
  };
  return { project, mcpServers };
}
