// What both sides' workers share: the tool's work, and how the benchmark drives them.
import { prose } from '../test/support/prose.ts';

const POOL = prose(100_000);

/** Different text for every seed, at the cost of a slice. */
export function documentOf({ bytes, seed }) {
  const start = (seed * 7_919) % (POOL.length - bytes);
  return POOL.slice(start, start + bytes);
}

/** Each side has its own copy of the SDK, and so its own logger class. */
export const quiet = (Logger) => ({
  logger: new Logger('ERROR'),
  telemetryOptions: { logging: { filter: 'ERROR' } },
});

/** Runs a worker as a forked process that answers each message with its memory use. */
export async function serve(create) {
  const worker = await create(JSON.parse(process.argv[2]));
  process.on('disconnect', () => process.exit());
  process.on('message', ({ collect }) => {
    if (collect) globalThis.gc();
    process.send({ rss: process.memoryUsage.rss(), peak: process.resourceUsage().maxRSS * 1024 });
  });
  process.send('ready');
  await worker.run();
}
