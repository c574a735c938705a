// Control codes, and the marks that reorder text on screen. Line breaks and tabs are harmless.
const UNSAFE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text that a terminal shows and cannot obey. The escapes are JSON's, so JSON keeps its value. */
export function inert(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The start of a text on one line, so that it cannot pose as another line of ours. */
export function oneLine(text: string, max = 120): string {
  const flat = inert(
    text
      .slice(0, max * 8)
      .replace(/\s+/g, ' ')
      .trim(),
  );
  return (flat.length > max ? `${flat.slice(0, max - 1)}…` : flat).toWellFormed();
}

/** One word for a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
