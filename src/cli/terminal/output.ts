import { inert } from './text.ts';

// All that the command prints goes through here, and so through `inert`.

const writeToStderr = (text: string): void => void process.stderr.write(`${text}\n`);
let writeNote = writeToStderr;

/** What was asked for: standard output. */
export function print(text: string): void {
  process.stdout.write(`${inert(text)}\n`);
}

/** Progress and errors: standard error. */
export function note(text: string): void {
  writeNote(inert(text));
}

/** While a live tree is on screen, it puts notes above itself. */
export function routeNotes(write = writeToStderr): void {
  writeNote = write;
}

export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(
    value ?? null,
    (_key, inner: unknown) => (typeof inner === 'bigint' ? String(inner) : inner),
    indent,
  );
}

export function printJson(value: unknown): void {
  print(toJson(value));
}
