/** Guards tools for Vercel's AI SDK. A refusal is a `tool-error` whose `error` is a `Denied`, and the model is told. */

import { asSchema, type ToolSet } from "ai";

import type { Definition } from "./definition.js";
import type { Guard } from "./guard.js";

type Execute = (input: unknown, options: unknown) => unknown;

/** The tools' definitions, for `wardsmith analyze --tool-file`. */
export function definitions(tools: ToolSet): Promise<Definition[]> {
  return Promise.all(
    Object.entries(tools).map(async ([name, { description, inputSchema }]) => ({
      name,
      description: typeof description === "string" ? description : "",
      inputSchema: await asSchema(inputSchema).jsonSchema,
    })),
  );
}

/**
 * The same tools, each behind the guard.
 *
 * With `bind`, they keep the conversation and the warrant of this moment, as a stream that is read elsewhere needs.
 */
export function guardTools<Tools extends ToolSet>(guard: Guard, tools: Tools, { bind = false } = {}): Tools {
  const inSetting: <T>(work: () => T) => T = bind
    ? (guard.bind((work: () => unknown) => work()) as <T>(work: () => T) => T)
    : (work) => work();
  const guarded = Object.entries(tools).map(([name, tool]) => {
    const execute = tool.execute as Execute | undefined;
    if (!execute) throw new TypeError(`\`${name}\` has no \`execute\`, so it runs where the guard cannot see it`);
    guard.expectTool(name);

    const whole: Execute = (input, options) =>
      inSetting(() => guard.current.call(name, input, () => last(execute.call(tool, input, options))));

    async function* stepwise(input: unknown, options: unknown): AsyncGenerator {
      const permit = await inSetting(() => guard.current.check(name, input));
      try {
        for await (const output of execute?.call(tool, input, options) as AsyncIterable<unknown>) {
          await permit.record(output);
          yield output;
        }
      } catch (error) {
        await permit.recordError(error);
        throw error;
      }
    }

    const value = Reflect.get(execute, Symbol.toStringTag) === "AsyncGeneratorFunction" ? stepwise : whole;
    const properties = { ...Object.getOwnPropertyDescriptors(tool), execute: { value, enumerable: true } };
    return [name, Object.defineProperties({}, properties)];
  });
  return Object.fromEntries(guarded) as Tools;
}

/** Of a tool's outputs, the SDK shows the model only the last. */
async function last(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let latest: unknown;
  for await (latest of result as AsyncIterable<unknown>);
  return latest;
}
