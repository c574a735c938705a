import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

/** The packages that a fresh process loads for an entry, and its native modules. */
function loadedBy(entry: string): string[] {
  const script = `
    import { registerHooks } from 'node:module';
    const urls = [];
    registerHooks({ resolve: (...[specifier, context, next]) => { const found = next(specifier, context); urls.push(found.url); return found; } });
    await import(${JSON.stringify(entry)});
    console.log(JSON.stringify([...urls, ...process.report.getReport().sharedObjects]));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], {
    encoding: 'utf8',
    maxBuffer: 1e8,
  });
  return JSON.parse(output);
}

const FORBIDDEN = {
  worker: /@temporalio\/(worker|workflow|activity|testing)\/|\/dist\/(worker|activities|agents|workflows)\//,
  provider: /node_modules\/(ai|@ai-sdk|gpt-tokenizer)\//,
  native: /\.node$/,
};

const kindsIn = (files: string[]) =>
  Object.entries(FORBIDDEN).flatMap(([kind, pattern]) =>
    files.some((file) => pattern.test(file)) ? kind : [],
  );

test('importing the client loads no worker, provider or native code', () => {
  expect(kindsIn(loadedBy('durable-subagents/client'))).toEqual([]);
  expect(kindsIn(loadedBy('durable-subagents/worker'))).toEqual(['worker', 'provider', 'native']);
});
