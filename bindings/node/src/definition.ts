/** A tool as `wardsmith analyze --tool-file` reads it. */
export interface Definition {
  name: string;
  description: string;
  inputSchema: unknown;
}
