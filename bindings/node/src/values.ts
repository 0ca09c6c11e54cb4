/** Values as JSON. `JSON.stringify` alone would turn a `Set` of addresses into `{}`, and a tool would get what was not judged. */

const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };

function plain(value: unknown): unknown {
  if (typeof value === "bigint") return rawJSON(value.toString());
  if (value instanceof Set) return [...(value as Set<unknown>)];
  if (value instanceof Map) return Object.fromEntries(value as Map<string, unknown>);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const hidden = [Symbol.asyncIterator, Symbol.iterator, "then", "arrayBuffer"];
  if (hidden.some((key) => typeof Reflect.get(value, key) === "function")) {
    throw new TypeError("a stream, an iterator or a promise cannot be checked; give its whole content");
  }
  return value;
}

/** For arguments, facts and mandates. */
export function exactJson(given: unknown): string {
  return JSON.stringify(given ?? {}, (_, value: unknown) => {
    if (
      typeof value === "function" ||
      typeof value === "symbol" ||
      (typeof value === "number" && !Number.isFinite(value))
    ) {
      throw new TypeError(`a ${typeof value} that JSON cannot hold cannot be checked`);
    }
    return plain(value);
  });
}

/** For what a tool answered, where only the text matters. */
export function resultJson(result: unknown): string {
  return JSON.stringify(result ?? null, function (this: Record<string, unknown>, key, value: unknown) {
    const original = this[key];
    if (original instanceof Uint8Array) return Buffer.from(original).toString();
    if (original instanceof Error) return { ...original, message: original.message };
    return typeof value === "string" ? value.toWellFormed() : plain(value);
  });
}

/** A model's arguments as its tool will read them. What is not JSON stays text, which is refused. */
export function parsedArguments(text: string): unknown {
  try {
    return JSON.parse(text || "{}");
  } catch {
    return text;
  }
}
