/** A 64-bit checksum that runs in Temporal's sandbox. It detects stale data, and is no defence against forgery. */
export function hash(text: string): string {
  let low = 0x811c9dc5;
  let high = text.length;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high + code, 0x5bd1e995) ^ (high >>> 15);
  }
  return (low >>> 0).toString(36) + '-' + (high >>> 0).toString(36);
}
