// Times the workspace tools, and search against a bare run of the same ripgrep.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { localWorkspace, workspaceTools } from 'durable-subagents';

const RUNS = 11;
const source = (lines) =>
  Array.from({ length: lines }, (_, n) => `export const value${n} = compute(${n}, 'text');\n`).join('');

/** One file in a thousand holds the needle. Packages have 500 files, in folders of 25. */
function makeTree(root, files) {
  const body = source(50);
  mkdirSync(join(root, '.git'));
  writeFileSync(join(root, '.gitignore'), '*.log\n');
  for (let n = 0; n < files; n++) {
    const folder = join(root, `package${Math.floor(n / 500)}`, `part${Math.floor(n / 25) % 20}`);
    if (n % 25 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, `file${n}.${n % 100 ? 'ts' : 'md'}`),
      n % 1000 ? body : `${body}needle_${n}\n`,
    );
  }
}

/** The median time of each function. They take turns, so that other load falls on all alike. */
async function medians(...works) {
  const times = works.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, work] of works.entries()) {
      const start = performance.now();
      await work(run);
      times[index].push(performance.now() - start);
    }
  }
  return times.map((list) => list.sort((a, b) => a - b)[RUNS >> 1]);
}

async function measure(root, scale) {
  const files = 5_000 * scale;
  makeTree(root, files);
  const context = { workspace: localWorkspace(root), abortSignal: new AbortController().signal, record() {} };
  const call = (name, input) => workspaceTools[name].execute(input, context);
  const ripgrep = async (args) =>
    (await promisify(execFile)(rgPath, ['--no-config', ...args, '.'], { cwd: root, maxBuffer: 2 ** 26 }))
      .stdout;
  const count = (text) => text.trim().split('\n').length;

  for (const { name, input, args } of [
    { name: 'grep', input: { pattern: 'needle_\\d+' }, args: ['-n', 'needle_\\d+'] },
    { name: 'grep', input: { pattern: 'needle', glob: '*.md' }, args: ['-n', '-g', '*.md', 'needle'] },
    {
      name: 'grep',
      input: { pattern: 'needle', glob: 'package2/**' },
      args: ['-n', '-g', 'package2/**', 'needle'],
    },
    { name: 'glob', input: { pattern: '**/*.md' }, args: ['--files', '-g', '**/*.md'] },
    { name: 'glob', input: { pattern: '**/*' }, args: ['--files'] },
  ]) {
    const found = await call(name, input);
    const more = /\[(\d+) more/.exec(found);
    assert.equal(
      count(found) + (more ? Number(more[1]) - 1 : 0),
      count(await ripgrep(args)) + (more ? 1 : 0),
    );
    const [ours, bare] = await medians(
      () => call(name, input),
      () => ripgrep(args),
    );
    const figures = `${ours.toFixed(0)} ms, ripgrep ${bare.toFixed(0)} ms, ratio ${(ours / bare).toFixed(2)}`;
    console.log(`${files} files, ${name} ${JSON.stringify(input)}: ${figures}`);
  }

  const content = source(2_000 * scale);
  mkdirSync(join(root, 'wide'));
  for (let n = 0; n < 200 * scale; n++) writeFileSync(join(root, 'wide', `${n}.log`), '');
  const size = `${Math.round(content.length / 1000)} kB`;
  for (const { name, what, input } of [
    { name: 'write_file', what: size, input: (run) => ({ path: 'big.ts', content: `${content}mark${run}` }) },
    {
      name: 'edit_file',
      what: size,
      input: () => ({ path: 'big.ts', old_string: 'mark', new_string: 'marks' }),
    },
    { name: 'read_file', what: size, input: () => ({ path: 'big.ts' }) },
    { name: 'list_files', what: `${200 * scale} entries`, input: () => ({ path: 'wide' }) },
    { name: 'shell', what: `\`true\` among ${files} files`, input: () => ({ command: 'true' }) },
  ]) {
    const [time] = await medians((run) => call(name, input(run)));
    console.log(`${name}, ${what}: ${time.toFixed(1)} ms`);
  }
}

export async function run() {
  for (const scale of [1, 10]) {
    const root = mkdtempSync(join(tmpdir(), 'subagents-bench-'));
    try {
      await measure(root, scale);
    } finally {
      rmSync(root, { recursive: true });
    }
  }
}
