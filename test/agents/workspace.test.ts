import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { localWorkspace } from '../../src/index.ts';
import { range, until } from '../support/waiting.ts';
import { folder, isRunning, load, toolsOf } from './fixtures.ts';

async function open(files = {}, options = {}) {
  const root = folder(files);
  const coder = await toolsOf(await load({ workspace: localWorkspace(root, options) }), 'coder');
  const text = (path: string) => readFileSync(join(root, path), 'utf8');
  return {
    ...coder,
    root,
    text,
    written: (path: string) => until(() => existsSync(join(root, path)) && text(path)),
  };
}

const ANY_INPUT = { pattern: 'secret', content: 'x', old_string: 'secret', new_string: 'x' };
const PATH_TOOLS = ['read_file', 'list_files', 'glob', 'grep', 'write_file', 'edit_file'];

describe('the bounds of a workspace', () => {
  test.each(PATH_TOOLS)("%s refuses paths and links that leave it, and the server's data", async (name) => {
    const outside = folder({ key: 'secret' });
    const { root, call, work } = await open({ '.subagents/db': 'secret' });
    const links = { dir: outside, file: `${outside}/key`, dangling: `${outside}/new`, data: '.subagents' };
    for (const [link, target] of Object.entries(links)) symlinkSync(target, join(root, link));
    const up = `../${basename(outside)}/key`;
    for (const path of [
      '..',
      up,
      `a/../${up}`,
      `${outside}/key`,
      `${root}-twin/f`,
      'dir/key',
      'dir/a/b',
      'file',
      'dangling',
    ]) {
      await expect(call(name, { ...ANY_INPUT, path }), path).rejects.toThrow('outside the workspace');
    }
    for (const path of ['.subagents', '.subagents/db', '.SubAgents/db', 'data/db']) {
      await expect(call(name, { ...ANY_INPUT, path }), path).rejects.toThrow('tools may not use');
    }
    expect(readdirSync(outside)).toEqual(['key']);
    expect(work).toEqual({ read: [], written: [] });
  });

  test("a search follows no link and skips the server's data", async () => {
    const { root, call } = await open({ '.subagents/db': 'secret', '.gitignore': '!.subagents' });
    symlinkSync(folder({ key: 'secret' }), join(root, 'dir'));
    expect(await call('grep', { pattern: 'secret', glob: '**' })).toBe('No matches.');
    expect(await call('glob', { pattern: '**' })).toBe('.gitignore');
    expect(await call('list_files')).toBe('.gitignore\ndir@');
    await expect(call('glob', { pattern: '../*' })).rejects.toThrow('outside the workspace');
  });

  test('a link or an absolute path that stays inside is recorded as the real file', async () => {
    const { root, call, work } = await open({ 'src/a': 'A', '..b': 'B' });
    symlinkSync('src/a', join(root, 'link'));
    await call('write_file', { path: 'link', content: 'new' });
    expect(await call('read_file', { path: join(root, 'src/a') })).toBe('new');
    expect(await call('read_file', { path: '..b' })).toBe('B');
    expect(work).toEqual({ read: ['src/a', '..b'], written: ['src/a'] });
  });

  test('a git hook cannot be written, and a pipe is not opened', async () => {
    const { root, call } = await open();
    await expect(call('write_file', { path: '.git/hooks/pre-commit', content: '' })).rejects.toThrow(
      'in .git/',
    );
    execFileSync('mkfifo', [join(root, 'pipe')]);
    for (const name of ['read_file', 'grep']) {
      await expect(call(name, { ...ANY_INPUT, path: 'pipe' })).rejects.toThrow('not a regular file');
    }
  });
});

describe('files', () => {
  test('the pages of a long file add up to all of it', async () => {
    const content = range(5_000)
      .map((n) => `${n} ${'é'.repeat(n % 40)}\n`)
      .join('');
    const { call } = await open({ long: content });
    const pages: string[] = [];
    for (let offset = 1; offset;) {
      const [page, next] = (await call('read_file', { path: 'long', offset })).split(
        /\[Lines .* offset (\d+)\.\]$/,
      );
      pages.push(page);
      offset = Number(next);
    }
    expect(pages.length).toBeGreaterThan(2);
    expect(pages.join('')).toBe(content);
  });

  test.each([
    ['read_file', { path: 'none' }, 'does not exist'],
    ['read_file', { path: '.' }, 'is a folder'],
    ['read_file', { path: 'binary' }, 'is binary'],
    ['read_file', { path: 'text', offset: 9 }, 'only 1 lines'],
    ['edit_file', { path: 'text', old_string: 'b', new_string: '' }, 'is not in text'],
    ['edit_file', { path: 'text', old_string: 'a', new_string: '' }, 'occurs 2 times'],
    ['edit_file', { path: 'latin', old_string: 'a', new_string: '' }, 'not UTF-8'],
    ['grep', { pattern: '(' }, 'unclosed group'],
  ])('%s of %j says "%s" and records nothing', async (name, input, message) => {
    const { call, work } = await open({ text: 'a a', binary: 'a\0', latin: Buffer.from('aé', 'latin1') });
    await expect(call(name, input)).rejects.toThrow(message);
    expect(work).toEqual({ read: [], written: [] });
  });

  test('an edit keeps line ends, the byte-order mark and the mode, and takes $ literally', async () => {
    const { root, call, text } = await open({ f: '\uFEFFone\r\ntwo\r\nthree\r\n' });
    chmodSync(join(root, 'f'), 0o775);
    await call('edit_file', { path: 'f', old_string: 'one\ntwo', new_string: '$&\n$1' });
    expect(text('f')).toBe('\uFEFF$&\r\n$1\r\nthree\r\n');
    expect(statSync(join(root, 'f')).mode & 0o777).toBe(0o775);
  });

  test('a write that changes nothing is not recorded', async () => {
    const { call, work } = await open({ same: 'a' });
    await call('write_file', { path: 'same', content: 'a' });
    await call('edit_file', { path: 'same', old_string: 'a', new_string: 'a' });
    await call('write_file', { path: './new/deep/empty', content: '' });
    expect(work.written).toEqual(['new/deep/empty']);
  });

  test('edits of one file at the same time all land', async () => {
    const { call, text } = await open({
      f: range(20)
        .map((n) => `<${n}>`)
        .join(''),
    });
    await Promise.all(
      range(20).map((n) => call('edit_file', { path: 'f', old_string: `<${n}>`, new_string: 'x' })),
    );
    expect(text('f')).toBe('x'.repeat(20));
  });

  test('a reader never sees half a write', async () => {
    const versions = ['a', 'b', 'c', 'd'].map((letter) => letter.repeat(2_000_000));
    const { root, call } = await open({ f: versions[0] });
    let done = false;
    const writes = Promise.all(versions.map((content) => call('write_file', { path: 'f', content })));
    void writes.finally(() => (done = true));
    while (!done) expect(versions.includes(await readFile(join(root, 'f'), 'utf8'))).toBe(true);
    expect(readdirSync(root)).toEqual(['f']);
  });
});

describe('search', () => {
  const tree = {
    '.gitignore': 'build/\n*.gen.ts\n',
    '.git/config': 'needle',
    '.github/ci.yml': 'needle',
    'build/out.ts': 'needle',
    'image.png': '\0needle',
    'src/a.gen.ts': 'needle',
    'src/a.ts': 'hay\r\nneedle\r\n',
    'app/(shop)/[id]/page.vue': '',
    'src/deep/b c.tsx': 'NEEDLE --flag',
  };

  test.each([
    ['glob', { pattern: '*.ts' }, 'src/a.ts'],
    ['glob', { pattern: '**/*.{ts,tsx}' }, 'src/a.ts\nsrc/deep/b c.tsx'],
    ['glob', { pattern: './src/*' }, 'src/a.ts'],
    ['glob', { pattern: 'deep/*', path: 'src' }, 'src/deep/b c.tsx'],
    ['glob', { pattern: '{build/*,src/*.ts,.github/**}' }, '.github/ci.yml\nsrc/a.ts'],
    ['glob', { pattern: '**/deep/**' }, 'src/deep/b c.tsx'],
    ['glob', { pattern: '*.(ts|js)' }, 'src/a.ts'],
    ['glob', { pattern: 'app/(shop)/[id]/*' }, 'app/(shop)/[id]/page.vue'],
    ['glob', { pattern: '*.rs' }, 'No files match.'],
    ['grep', { pattern: 'needle$' }, '.github/ci.yml:1:needle\nsrc/a.ts:2:needle'],
    ['grep', { pattern: 'needle', glob: '*.ts' }, 'src/a.ts:2:needle'],
    ['grep', { pattern: 'needle', glob: '!*.ts' }, '.github/ci.yml:1:needle'],
    ['grep', { pattern: 'needle', glob: '*.rs' }, 'No matches.'],
    [
      'grep',
      { pattern: 'needle', path: 'src', ignore_case: true, files_only: true },
      'src/a.ts\nsrc/deep/b c.tsx',
    ],
    ['grep', { pattern: 'needle', path: 'src/a.gen.ts' }, 'src/a.gen.ts:1:needle'],
    ['grep', { pattern: 'needle', path: 'image.png' }, 'No matches.'],
    ['grep', { pattern: '--flag' }, 'src/deep/b c.tsx:1:NEEDLE --flag'],
  ])('%s of %j skips ignored and binary files', async (name, input, output) => {
    expect(await (await open(tree)).call(name, input)).toBe(output);
  });

  test('.gitignore counts outside a repository too', async () => {
    const { call } = await open({ '.gitignore': 'a', a: 'x', b: 'x' });
    expect(await call('grep', { pattern: 'x' })).toBe('b:1:x');
  });

  test('a flood of matches is cut, and says so', async () => {
    const { call } = await open({ f: `${'x'.repeat(5_000)}\n`.repeat(500) });
    const lines = (await call('grep', { pattern: 'x' })).split('\n');
    expect(lines).toHaveLength(201);
    expect(lines[0].length).toBeLessThan(500);
    expect(lines.at(-1)).toContain('there are more');
  });

  test('patterns that backtrack cannot hang the worker', async () => {
    const { call } = await open({ ['a'.repeat(200)]: `${'a'.repeat(5_000)}!` });
    expect(await call('grep', { pattern: '^(a+)+$' })).toBe('No matches.');
    const stars = `${'*a'.repeat(20)}b`;
    expect(await call('glob', { pattern: stars })).toBe('No files match.');
    await expect(call('glob', { pattern: `!${stars}` })).rejects.toThrow('too long to match');
    await expect(call('grep', { pattern: 'a' }, AbortSignal.abort())).rejects.toThrow('aborted');
  });
});

describe('the shell', () => {
  test('sees no key of the worker, only what it is given', async () => {
    for (const name of ['ANTHROPIC_API_KEY', 'TEMPORAL_API_KEY', 'ODD_NAME']) vi.stubEnv(name, 'dummy-key');
    const { call } = await open({}, { env: { GIVEN: 'yes' } });
    const output = await call('shell', { command: 'env' }).finally(() => vi.unstubAllEnvs());
    expect(output.includes('dummy-key')).toBe(false);
    expect(output).toMatch(/^GIVEN=yes$/m);
    expect(output).toMatch(/^PATH=/m);
  });

  test('gives both streams and the exit code, and does not wait for input', async () => {
    const output = await (await open()).call('shell', { command: 'cat; echo out; echo err >&2; exit 3' });
    expect(output.split('\n').sort()).toEqual(['[Exit code 3.]', 'err', 'out']);
  });

  test('keeps both ends of a huge output', async () => {
    const output = await (
      await open()
    ).call('shell', { command: 'echo first; yes | head -c 20000000; echo last' });
    expect(output.length).toBeLessThan(2_000_000);
    expect([output.slice(0, 5), output.slice(-19)]).toEqual(['first', 'last\n[Exit code 0.]']);
  });

  test('ends its whole group when cancelled, even if that ignores SIGTERM, and records what it did', async () => {
    const { call, written, work } = await open();
    const cancel = new AbortController();
    const running = call(
      'shell',
      { command: `trap '' TERM; sleep 600 & echo $! > pid; wait` },
      cancel.signal,
    );
    const pid = await written('pid');
    expect(isRunning(pid)).toBe(true);
    cancel.abort();
    await expect(running).rejects.toThrow('aborted');
    await until(() => !isRunning(pid));
    expect(work.written).toEqual(['pid']);
  });

  test('times out, and leaves nothing in the background', async () => {
    const { call, text } = await open();
    await expect(call('shell', { command: 'sleep 600', timeout_seconds: 0.5 })).rejects.toThrow('timed out');
    await call('shell', { command: 'sleep 600 & echo $! > pid' });
    await until(() => !isRunning(text('pid')));
  });

  test('ends with a worker that exits while it runs', async () => {
    const { root, text } = await open();
    const script = `
      import { existsSync } from 'node:fs';
      import { localWorkspace } from 'durable-subagents';
      const root = process.argv[1];
      localWorkspace(root).exec('echo $$ > pid; touch ready; sleep 600', { signal: new AbortController().signal });
      setInterval(() => existsSync(root + '/ready') && process.exit(), 10);`;
    execFileSync(process.execPath, ['--input-type=module', '--eval', script, root]);
    await until(() => !isRunning(text('pid')));
  });

  test("records the files that it changed, but not ignored ones or another agent's", async () => {
    const { call, work, root, written } = await open({
      '.gitignore': '*.log',
      kept: '',
      gone: '',
      edited: '',
    });
    const other = await toolsOf(await load({ workspace: root }), 'coder');
    const command =
      'rm gone; echo >> edited; echo > made; echo > a.log; until [ -e theirs ]; do sleep 0.05; done';
    const running = call('shell', { command });
    await written('a.log');
    await other.call('write_file', { path: 'theirs', content: '' });
    await running;
    expect(work.written).toEqual(['edited', 'gone', 'made']);
  });
});
