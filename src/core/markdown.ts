import { oneLine } from './text.ts';

/** An underscore inside a word marks nothing, and the Web UI's timeline would show its backslash. */
const MARKS = /[\\`*[\]<>|~&#!]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi;

/** One line of someone's text, which the Web UI shows as text and not as Markdown. */
export function markdown(text: string, length: number): string {
  return oneLine(text, length).replace(MARKS, '\\$&');
}

/** One line that must be shown to the letter: outside code, the Web UI curls quotes and joins dashes. */
export function codeSpan(text: string, length: number): string {
  const line = oneLine(text, length);
  const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longest + 1);
  return `${fence} ${line} ${fence}`;
}
