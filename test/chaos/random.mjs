import { hash } from 'node:crypto';

/** Numbers in [0, 1) that depend only on the seed and a key, and so not on the order in which they are asked for. */
export const seeded =
  (seed) =>
  (...key) =>
    hash('sha256', JSON.stringify([seed, ...key]), 'buffer').readUInt32BE() / 2 ** 32;
