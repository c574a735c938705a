import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ContextLog } from '../../src/core/context-log.ts';
import { userText } from '../../src/core/messages.ts';
import { Pager, readPages } from '../../src/core/pages.ts';
import { frameResult } from '../../src/core/prompts/frame.ts';
import { bareResult } from '../../src/core/results.ts';
import { clip, clipBytes, estimateTokens, fairShares, jsonBytes } from '../../src/core/text.ts';

const seeded = { seed: 2027, numRuns: 300 };
const piece = fc.constantFrom(
  'word ',
  '😀',
  '漢字',
  '\n',
  '"',
  '\u0001',
  '1234',
  ' '.repeat(40),
  'x'.repeat(90),
);
const texts = fc.array(piece, { maxLength: 600, size: 'max' }).map((pieces) => pieces.join(''));

test('a clipped text fits, is well formed, and is untouched if it fitted already', async () => {
  await fc.assert(
    fc.property(texts, fc.integer({ min: 60, max: 3_000 }), (text, max) => {
      const clipped = clip(text, max);
      expect(estimateTokens(clipped)).toBeLessThanOrEqual(max);
      expect(clipped.isWellFormed()).toBe(true);
      expect(clipped === text).toBe(estimateTokens(text) <= max);
      expect(jsonBytes(clipBytes(text, max))).toBeLessThanOrEqual(max);
    }),
    seeded,
  );
});

test('fair shares stay within the total, and cut nothing that could have been met', async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(10_000)), fc.nat(25_000), (wants, total) => {
      const shares = fairShares(wants, total);
      const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
      expect(sum(shares)).toBeLessThanOrEqual(total);
      expect(sum(shares)).toBeGreaterThanOrEqual(Math.min(sum(wants), total - wants.length));
      expect(shares.every((share, index) => share <= wants[index]!)).toBe(true);
    }),
    seeded,
  );
});

test('no report or error can close or imitate its frame', async () => {
  const marks = fc.constantFrom(
    '<',
    '</',
    '< /',
    '\u200b',
    ' ',
    'subagent_result',
    'SUBAGENT_RESULT',
    'runtime_notice',
    '>',
    '\n',
  );
  await fc.assert(
    fc.property(fc.array(marks, { maxLength: 30, size: 'max' }), (pieces) => {
      const text = pieces.join('');
      const framed = frameResult(bareResult({ id: 'a', agent: 'b', task: 'c' }, 'terminated', text), text);
      const found = framed.replaceAll('\u200b', '').match(/<[\s/]*(subagent_result|runtime_notice)/gi);
      expect(found).toEqual(['<subagent_result', '</subagent_result']);
    }),
    seeded,
  );
});

test("a worker's copy of a context catches up from any prefix or stranger, and only an equal one matches", async () => {
  const logs = fc.array(fc.constantFrom('a', 'b', 'ab'), { maxLength: 5 });
  const logOf = (list: string[]) => new ContextLog().with(list.map(userText));
  await fc.assert(
    fc.property(logs, logs, (wanted, cached) => {
      const [log, copy] = [logOf(wanted), logOf(cached)];
      expect(copy.has(log.ref)).toBe(wanted.every((text, index) => cached[index] === text));
      expect(copy.extend(log.tail(copy.ref))?.messages).toEqual(log.messages);
    }),
    seeded,
  );
});

test('a large answer is read whole in pages under a mebibyte, also if it changes on another worker midway', async () => {
  const answers = ['old', 'new'].map((word) => ({ text: `${word} "😀"\u0001`.repeat(200_000) }));
  const sizes: number[] = [];
  const pagers = [new Pager(), new Pager()];
  const read = await readPages(async (request) => {
    const worker = sizes.length < 2 ? 0 : 1;
    const page = pagers[worker]!.page(() => answers[worker], request);
    sizes.push(jsonBytes(page));
    return page;
  });
  expect(read?.text === answers[1]!.text).toBe(true);
  expect(Math.max(...sizes)).toBeLessThan(1024 * 1024 + 200);
});
