/** Guards tools for OpenAI's SDK. A refusal goes to the model as the tool's output, so that it can go on. */

import type { Definition } from "./definition.js";
import { orRefusal } from "./errors.js";
import type { Guard } from "./guard.js";
import { parsedArguments } from "./values.js";

type Run = (args: unknown, ...rest: unknown[]) => unknown;

interface FunctionSpec {
  name?: string;
  description?: string | null;
  parameters?: unknown;
  function?: Run;
  parse?: unknown;
}

/** A tool of Chat Completions, one that `zodFunction` made, or one of the Responses API. */
interface AnyTool extends Omit<FunctionSpec, "function"> {
  type: string;
  function?: FunctionSpec;
  $callback?: Run;
}

export interface ChatCall {
  id: string;
  type: string;
  function?: { name: string; arguments: string };
}

export interface ResponsesCall {
  type: "function_call";
  call_id: string;
  name: string;
  arguments: string;
}

/** The tools' definitions, for `wardsmith analyze --tool-file`. */
export function definitions(tools: readonly { type: string }[]): Definition[] {
  return (tools as AnyTool[]).map((tool) => {
    const { description, parameters } = tool.function ?? tool;
    return { name: nameOf(tool), description: description ?? "", inputSchema: parameters ?? { type: "object" } };
  });
}

/** The same tools for `chat.completions.runTools`, each behind the guard. */
export function guardTools<Tools extends readonly { type: string }[]>(guard: Guard, tools: Tools): Tools {
  return (tools as readonly AnyTool[]).map((tool) => {
    const [name, run] = [nameOf(tool), tool.$callback ?? tool.function?.function];
    if (!run) throw new TypeError(`\`${name}\` has no function to guard; answer its calls with \`runCall\``);
    guard.expectTool(name);
    const isParsed = Boolean(tool.$callback ?? tool.function?.parse);
    const guarded: Run = (args, ...rest) =>
      answer(guard, name, isParsed ? args : parsedArguments(args as string), () =>
        run.call(tool.function, args, ...rest),
      );
    // The SDK keeps a parser and its callback in properties that a spread would drop.
    const changed = tool.$callback
      ? { $callback: { value: guarded } }
      : { function: { value: { ...tool.function, name, function: guarded }, enumerable: true } };
    return Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(tool), ...changed });
  }) as unknown as Tools;
}

/** For a loop of your own: judges one of the model's calls, runs it, and gives the message that answers it. */
export function runCall(
  guard: Guard,
  call: ResponsesCall,
  run: (name: string, args: Record<string, unknown>) => unknown,
): Promise<{ type: "function_call_output"; call_id: string; output: string }>;
export function runCall(
  guard: Guard,
  call: ChatCall,
  run: (name: string, args: Record<string, unknown>) => unknown,
): Promise<{ role: "tool"; tool_call_id: string; content: string }>;
export async function runCall(
  guard: Guard,
  call: ChatCall | ResponsesCall,
  run: (name: string, args: Record<string, unknown>) => unknown,
): Promise<object> {
  const asked = "call_id" in call ? call : call.function;
  if (!asked) throw new TypeError("only a function's call can be guarded");
  const args = parsedArguments(asked.arguments);
  const result = await answer(guard, asked.name, args, () => run(asked.name, args as Record<string, unknown>));
  const text = typeof result === "string" ? result : JSON.stringify(result ?? null);
  if ("call_id" in call) return { type: "function_call_output", call_id: call.call_id, output: text };
  return { role: "tool", tool_call_id: call.id, content: text };
}

function answer(guard: Guard, name: string, args: unknown, run: () => unknown): Promise<unknown> {
  return orRefusal(guard.current.call(name, args, run), (denied) => denied.message);
}

function nameOf(tool: AnyTool): string {
  const name = tool.function?.name || tool.function?.function?.name || tool.name;
  if (tool.type !== "function" || !name) throw new TypeError(`a \`${tool.type}\` tool is not a function with a name`);
  return name;
}
