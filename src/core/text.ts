const encoder = new TextEncoder();

export function byteLength(text: string): number {
  return encoder.encode(text).length;
}

/** The size of a value in a Temporal payload. */
export function jsonBytes(value: unknown): number {
  return byteLength(JSON.stringify(value) ?? '');
}

const LETTERS_PER_TOKEN = 6;
const DIGITS_PER_TOKEN = 3;
const MARKS_PER_TOKEN = 2;

/**
 * Tokens, judged from runs of letters, digits and marks: about right for prose and code, and high for
 * non-Latin text, on which tokenizers differ most.
 */
export function estimateTokens(text: string): number {
  let pieces = 0;
  let ascii = 0;
  let otherBytes = 0;
  let span = 0;
  let left = 0;
  let afterLowerCase = false;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 127) {
      otherBytes += code < 0x800 ? 2 : 3;
      continue;
    }
    ascii++;
    const lower = code >= 97 && code <= 122;
    const upper = code >= 65 && code <= 90;
    const digit = code >= 48 && code <= 57;
    const next =
      code === 32 ? 0 : lower || upper ? LETTERS_PER_TOKEN : digit ? DIGITS_PER_TOKEN : MARKS_PER_TOKEN;
    if (next !== 0 && (next !== span || left === 0 || (upper && afterLowerCase))) {
      pieces++;
      left = next;
    }
    left--;
    span = next;
    afterLowerCase = lower;
  }
  return Math.ceil(Math.max(pieces, ascii / 4) + otherBytes / 3);
}

/** Moves an index off the middle of a surrogate pair. */
export function onBoundary(text: string, index: number): number {
  return (text.charCodeAt(index) & 0xfc00) === 0xdc00 ? index - 1 : index;
}

type Measure = (text: string) => number;

/** The longest `cut(length)` found that measures at most `max`. */
function shrink(length: number, max: number, measure: Measure, cut: (length: number) => string): string {
  // No measure counts eight characters as one, so a huge text is never measured whole.
  let kept = Math.min(length, Math.max(0, Math.floor(max * 8)));
  for (;;) {
    const text = cut(kept);
    const size = measure(text);
    if (size <= max || kept === 0) return text;
    kept = Math.max(0, Math.min(kept - 1, Math.floor((kept * max * 0.99) / size)));
  }
}

/** The start of a text, as much as fits. */
export function startOf(text: string, max: number, measure: Measure = estimateTokens): string {
  return shrink(text.length, max, measure, (kept) => text.slice(0, onBoundary(text, kept)));
}

export interface ClipOptions {
  measure?: Measure;
  /** Says how to get the rest, given where the cut begins. */
  hint?: (offset: number) => string;
}

/** Keeps the head and the tail, and says what was cut. */
export function clip(
  text: string,
  max: number,
  { measure = estimateTokens, hint }: ClipOptions = {},
): string {
  return shrink(text.length, max, measure, (kept) => {
    if (kept === text.length) return text;
    const head = onBoundary(text, Math.ceil(kept * 0.7));
    const tail = onBoundary(text, text.length - Math.floor(kept * 0.3));
    const mark = `[… ${tail - head} of ${text.length} characters cut${hint ? `; ${hint(head)}` : ''} …]`;
    return `${text.slice(0, head)}\n${mark}\n${text.slice(tail)}`;
  });
}

export function clipBytes(text: string, max: number): string {
  return clip(text, max, { measure: jsonBytes }).toWellFormed();
}

export function oneLine(text: string, length: number): string {
  const line = text
    .slice(0, length * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return (line.length > length ? `${line.slice(0, onBoundary(line, length - 1))}…` : line).toWellFormed();
}

/** Divides a total so that small wants are met whole and large ones share the rest evenly. */
export function fairShares(wants: number[], total: number): number[] {
  let left = total;
  let count = wants.length;
  for (const want of wants.toSorted((a, b) => a - b)) {
    const share = Math.max(0, Math.floor(left / count--));
    if (want > share) return wants.map((each) => Math.min(each, share));
    left -= want;
  }
  return wants;
}

export function formatNumber(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** The newest items whose sizes add up to at most `max`. */
export function newest<T>(items: T[], max: number, sizeOf: (item: T) => number = jsonBytes): T[] {
  let left = max;
  return items.slice(items.findLastIndex((item) => (left -= sizeOf(item)) < 0) + 1);
}
