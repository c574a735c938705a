// Installs the package into an empty project, from `npm pack` and from a git URL, and runs the main job
// there through the command and through the library. The git install takes the newest commit.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { API_KEY, call, Provider, spawn } from '../support/provider.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'subagents-package-'));
const run = async (cwd, [command, ...args], env = process.env) =>
  (await promisify(execFile)(command, args, { cwd, env, timeout: 300_000 })).stdout;

const provider = await Provider.start({
  respond(request) {
    if (request.task.includes('Read the notes'))
      return request.toolResults[0] ?? call('read_file', { path: 'notes.txt' });
    return request.step === 1 ? spawn('explorer', 'Read the notes') : request.results[0].text;
  },
});

async function check(name, source) {
  const dir = join(scratch, name);
  mkdirSync(dir);
  await run(dir, ['npm', 'init', '-y']);
  await run(dir, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source]);
  writeFileSync(join(dir, 'notes.txt'), 'The answer is 42.');
  writeFileSync(
    join(dir, 'subagents.config.ts'),
    "import { defineConfig, type Config } from 'durable-subagents';\nexport default defineConfig({}) satisfies Config;\n",
  );
  copyFileSync(new URL('library.mjs', import.meta.url), join(dir, 'library.mjs'));

  const env = { PATH: process.env.PATH, HOME: dir, OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: API_KEY };
  const command = [
    join(dir, 'node_modules/.bin/subagents'),
    'run',
    'go',
    '--json',
    '--model',
    'openai-compatible:test',
  ];
  for (const job of [command, [process.execPath, 'library.mjs']]) {
    const result = JSON.parse(await run(dir, job, env));
    assert.equal(result.status, 'completed');
    assert.match(result.report, /The answer is 42/);
  }
  console.log(`From ${name}: the command and the library ran the main job.`);
}

try {
  const [{ filename }] = JSON.parse(
    await run(root, ['npm', 'pack', '--json', '--pack-destination', scratch]),
  );
  await check('tarball', join(scratch, filename));
  const commit = (await run(root, ['git', 'rev-parse', 'HEAD'])).trim();
  await check('git', `git+${pathToFileURL(root).href.replace(/\/$/, '')}#${commit}`);
  assert.deepEqual(provider.problems, []);
} finally {
  await provider.stop();
  rmSync(scratch, { recursive: true, force: true });
}
