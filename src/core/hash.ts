// In the sandbox, every use of a global goes through an interceptor.
const { imul } = Math;

/** A 64-bit checksum that runs in Temporal's sandbox. It detects stale data, and is no defence against forgery. */
export function hash(text: string): string {
  let low = 0x811c9dc5;
  let high = text.length;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    low = imul(low ^ code, 0x01000193);
    high = imul(high + code, 0x5bd1e995) ^ (high >>> 15);
  }
  return (low >>> 0).toString(36) + '-' + (high >>> 0).toString(36);
}
