import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MODEL, project, unusedPort } from './project.ts';

const config = (text: string) => ({ files: { 'subagents.config.mjs': text } });

test.for<[string, string[], RegExp, { files?: Record<string, string>; input?: string; env?: object }?]>([
  ['an unknown command', ['fly'], /no command "fly".*run, chat/],
  ['an unknown flag', ['run', 'go', '--fast'], /--fast/],
  ["another command's flag", ['run', 'go', '--keep-children'], /run does not take --keep-children/],
  ['a missing argument', ['approve', 'thread'], /Missing APPROVAL/],
  ['an unquoted task', ['run', 'two', 'words'], /quote/],
  ['a task that starts with a dash', ['run', '- fix it'], /after --/],
  ['a missing MCP file', ['run', 'go', '--mcp-config', 'none.json', ...MODEL], /none\.json: cannot be read/],
  ['a budget that is no amount', ['run', 'go', '--budget', 'lots'], /--budget.*"lots"/],
  ['a key with no model named', ['run', 'go'], /No model is named/],
  ['an unknown provider', ['run', 'go', '--model', 'acme:big'], /"acme:big".*anthropic, openai/],
  [
    'a model with no key',
    ['run', 'go', '--model', 'openai:gpt-5'],
    /OPENAI_API_KEY/,
    { env: { OPENAI_API_KEY: '' } },
  ],
  ['an unknown agent', ['run', 'go', '--agent', 'poet', ...MODEL], /"poet".*explorer/],
  ['a blank task', ['run', ' ', ...MODEL], /empty|blank/],
  ['an oversized task', ['run', '-', ...MODEL], /bytes|MiB/, { input: 'x'.repeat(1_100_000) }],
  ['a missing workspace', ['run', 'go', '--workspace', 'nowhere', ...MODEL], /nowhere is not a folder/],
  ['a missing config', ['run', 'go', '--config', 'none.ts'], /none\.ts does not exist/],
  ['a config that does not parse', ['run', 'go'], /config\.mjs did not load/, config('export default {')],
  ['a config with no default export', ['run', 'go'], /export default/, config('export const a = 1;')],
  [
    'a wrong config',
    ['worker', ...MODEL],
    /maxDepth/,
    config('export default { limits: { maxDepth: -1 } };'),
  ],
  ['a thread where there is no data', ['status', 'nobody'], /no thread "nobody"/],
])('%s gets one line, and starts nothing', async ([, args, message, options]) => {
  const { run, dir, provider } = await project({ embedded: true, files: options?.files });
  const { code, stdout, stderr } = await run(args, options);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^subagents: .*\n$/);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(existsSync(join(dir, '.subagents'))).toBe(false);
  expect(provider.requests).toEqual([]);
});

test('an unreachable server is named', async () => {
  const address = `127.0.0.1:${await unusedPort()}`;
  const { code, stderr } = await (await project()).run(['list', '--address', address]);
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`^subagents: Cannot reach Temporal at ${address}.*\n$`));
});

test('the help names every command, and a command lists its own flags', async () => {
  const { run } = await project();
  const { code, stdout } = await run(['--help']);
  expect(code).toBe(0);
  for (const command of [
    'run',
    'chat',
    'worker',
    'send',
    'status',
    'watch',
    'list',
    'approve',
    'deny',
    'stop',
  ]) {
    expect(stdout).toMatch(new RegExp(`^  ${command} `, 'm'));
  }
  expect((await run(['worker', '--help'])).stdout).toContain('--health-port');
});
