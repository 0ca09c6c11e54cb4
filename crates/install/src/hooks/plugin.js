// Sends OpenCode's events to Wardsmith. `wardsmith install opencode` writes this file, and replaces any edit.
import { spawnSync } from "node:child_process";

const COMMAND = ["wardsmith", "hook", "opencode"];
const TIMEOUT_MS = 30_000;

export const Wardsmith = async ({ directory }) => {
  // Each session that Wardsmith has been told of, with its parent if it is a subagent's.
  const parents = new Map();
  // The calls that were let through and have not ended. A refused call ends in an error too, but has read nothing.
  const running = new Set();

  const send = (hook, session, input, output) =>
    spawnSync(COMMAND[0], [...COMMAND.slice(1), hook], {
      input: JSON.stringify({ hook, cwd: directory, parent: parents.get(session), input, output }),
      encoding: "utf8",
      timeout: TIMEOUT_MS,
      maxBuffer: 64 << 20,
    });

  const tell = (hook, input, output) => {
    const { sessionID } = input;
    if (!parents.has(sessionID)) {
      parents.set(sessionID, undefined);
      send("event", sessionID, { type: "session.resumed", properties: { sessionID } });
    }
    return send(hook, sessionID, input, output);
  };

  return {
    "chat.message": async (input, output) => void tell("chat.message", input, output),

    "tool.execute.before": async (input, output) => {
      const done = tell("tool.execute.before", input, output);
      const answer = done.stdout ? JSON.parse(done.stdout) : {};
      if (answer.decision || done.status !== 0) {
        throw new Error(answer.reason ?? "Wardsmith's hook failed, so this call is refused. The user can run `wardsmith doctor`.");
      }
      // OpenCode runs the object that it passed, so it must be changed in place.
      if (answer.args) Object.assign(output.args, answer.args);
      running.add(input.callID);
    },

    "tool.execute.after": async (input, output) => {
      running.delete(input.callID);
      tell("tool.execute.after", input, output);
    },

    event: async ({ event }) => {
      const { sessionID, info, part } = event.properties ?? {};
      if (event.type === "session.created") {
        parents.set(sessionID, info.parentID);
        send("event", sessionID, event);
      } else if (event.type === "message.part.updated" && part.state?.status === "error" && running.delete(part.callID)) {
        send("event", sessionID, event);
      }
    },
  };
};
