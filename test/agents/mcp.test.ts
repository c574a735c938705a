import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { range, until } from '../support/waiting.ts';
import { folder, isRunning, load, referenceServer, SAVED_AS, toolsOf } from './fixtures.ts';
import { httpReference } from './http-reference.ts';

const TOKEN = 'dummy-token-123';
vi.stubEnv('SUBAGENTS_TEST_TOKEN', TOKEN);

const withServers = (mcpServers: unknown, config = {}) =>
  load({ agents: [{ name: 'a', instructions: '', mcpServers }], ...config });
const mcpFile = (content: string | Uint8Array) => join(folder({ '.mcp.json': content }), '.mcp.json');
const json = (mcpServers: object) => JSON.stringify({ mcpServers }, null, 2);
const odd = (names: string[], env = {}) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, 'odd-server.mjs'), ...names],
  env,
});

function logFile() {
  const LOG = join(folder({ log: '' }), 'log');
  const lines = () => readFileSync(LOG, 'utf8').split('\n');
  return { LOG, lines, pids: () => lines().filter(Number) };
}

describe.concurrent('over stdio', () => {
  test("the reference server's tools write unless the policy says otherwise, and answer in text", async () => {
    const toolPolicy = { 'mcp__ref__get-*': { effect: 'read' }, 'mcp__ref__get-env': { approval: true } };
    const { tools, call } = await toolsOf(await withServers({ ref: referenceServer }, { toolPolicy }), 'a');
    expect(tools.get('mcp__ref__echo')).toMatchObject({ effect: 'write' });
    expect(tools.get('mcp__ref__get-env')).toMatchObject({ effect: 'read', approval: true });
    expect(await call('mcp__ref__get-sum', { a: 2, b: 3 })).toContain('5');
    expect(await call('mcp__ref__get-tiny-image')).toContain('[image content left out');
    expect((await call('mcp__ref__get-env')).includes(TOKEN)).toBe(false);
    await expect(call('mcp__ref__get-sum', { a: 'two' })).rejects.toThrow(/invalid/i);
  });

  test('awkward names get valid aliases that route correctly and do not depend on other tools', async () => {
    const long = 'x'.repeat(80);
    const awkward = ['b.c', 'b_c', 'b/c', 'b__c', `${long}1`, `${long}2`];
    const servers = { a: odd(awkward, { LABEL: 'a:' }), a__b: odd(['c'], { LABEL: 'a__b:' }) };
    const { names, call } = await toolsOf(await withServers(servers), 'a');
    for (const name of names) expect(name).toMatch(/^mcp__[\w-]{1,59}$/);
    const answers = await Promise.all(names.map((name) => call(name)));
    expect(answers.toSorted()).toEqual([...awkward.map((name) => `a:${name}`), 'a__b:c'].sort());
    const alone = await toolsOf(await withServers({ a: odd(['b.c']) }), 'a');
    expect(alone.names).toEqual([names[answers.indexOf('a:b.c')]]);
  });

  test('thirty agents share one process, which restarts after a crash and is gone after shutdown', async () => {
    const { LOG, pids, lines } = logFile();
    const catalog = await withServers({ s: odd(['pid', 'crash'], { LOG }) });
    const askAll = async () =>
      new Set(
        await Promise.all(range(30).map(async () => (await toolsOf(catalog, 'a')).call('mcp__s__pid'))),
      );
    expect([...(await askAll())]).toEqual(pids());
    await expect((await toolsOf(catalog, 'a')).call('mcp__s__crash')).rejects.toThrow('MCP server "s"');
    expect([...(await askAll())]).toEqual(pids().slice(1));
    expect(lines().filter((line) => line === 'crash')).toHaveLength(1);
    expect(pids().map(isRunning)).toEqual([false, true]);
    await catalog.close();
    expect(pids().map(isRunning)).toEqual([false, false]);
    await expect(toolsOf(catalog, 'a')).rejects.toThrow('shut down');
  });

  test('tenants never share a process, even with equal settings', async () => {
    const catalog = await withServers(() => ({ s: odd(['pid']) }));
    const pidOf = async (tenant: string) => (await toolsOf(catalog, 'a', { tenant })).call('mcp__s__pid');
    const [first, second, again] = await Promise.all(['x', 'y', 'x'].map(pidOf));
    expect(again).toBe(first);
    expect(second).not.toBe(first);
  });

  test('a server behind a wrapper that ignores SIGTERM still ends at shutdown', async () => {
    const { LOG, pids } = logFile();
    const { command, args, env } = odd(['pid'], { LOG, HABIT: 'stubborn' });
    const catalog = await withServers({
      s: { command: 'sh', args: ['-c', '"$@"; true', 'sh', command, ...args], env },
    });
    await toolsOf(catalog, 'a');
    expect(pids().map(isRunning)).toEqual([true]);
    await catalog.close();
    await until(() => !pids().some(isRunning));
  });

  test('a cancelled call is cancelled on the server, which stays up', async () => {
    const { LOG, lines, pids } = logFile();
    const { call } = await toolsOf(await withServers({ s: odd(['wait', 'pid'], { LOG }) }), 'a');
    const cancel = new AbortController();
    const waiting = call('mcp__s__wait', {}, cancel.signal);
    await until(() => lines().includes('wait'));
    cancel.abort();
    await expect(waiting).rejects.toThrow('aborted');
    await until(() => lines().includes('cancelled'));
    expect([await call('mcp__s__pid')]).toEqual(pids());
  });

  test('a listing that hangs is an error that names the server, and its process ends', async () => {
    const { LOG, pids } = logFile();
    const catalog = await withServers({
      slow: { ...odd(['a'], { LOG, HABIT: 'hang' }), startupTimeout: '3s' },
    });
    await expect(toolsOf(catalog, 'a')).rejects.toThrow(
      'MCP server "slow": it did not list its tools within',
    );
    expect(pids().filter(isRunning)).toEqual([]);
  });

  test('a server that cannot start says why, without its keys', async () => {
    const dying = { command: 'sh', args: ['-c', 'echo "bad key $KEY" >&2'], env: { KEY: TOKEN } };
    await expect(toolsOf(await withServers({ dying }), 'a')).rejects.toThrow(/"dying".*bad key \[redacted\]/);
    const missing = { command: 'no-such-program' };
    await expect(toolsOf(await withServers({ missing }), 'a')).rejects.toThrow(/"missing".*ENOENT/);
  });
});

describe('over HTTP', () => {
  test('each tenant sends its own header, a restart is survived, and shutdown ends the sessions', async () => {
    const server = await httpReference(onTestFinished);
    const catalog = await withServers(({ context }) => ({
      ref: { url: server.url, headers: { Authorization: context.tenant } },
    }));
    const echo = async (tenant: string) =>
      (await toolsOf(catalog, 'a', { tenant })).call('mcp__ref__echo', { message: tenant });
    expect(await Promise.all(['x', 'y'].map(echo))).toEqual(['Echo: x', 'Echo: y']);
    expect(server.keys).toEqual(new Set(['x', 'y']));
    server.sessions.clear();
    expect(await Promise.all(range(10).map(() => echo('x')))).toEqual(range(10).map(() => 'Echo: x'));
    expect(server.sessions.size).toBe(1);
    await catalog.close();
    expect(server.sessions.size).toBe(0);
  });

  test('a header that the server quotes is in no error', async () => {
    const server = await httpReference(onTestFinished);
    const ref = { type: 'http', url: server.url, headers: { Authorization: `Bearer ${TOKEN}` } };
    const { call } = await toolsOf(await withServers({ ref }), 'a');
    server.refuse = true;
    for (const attempt of [
      () => call('mcp__ref__echo'),
      async () => toolsOf(await withServers({ ref }), 'a'),
    ]) {
      const error = inspect(await attempt().catch((error) => error));
      expect(error).toMatch(/MCP server "ref".*401.*Bad token \[redacted\]/);
      expect(error).not.toContain(TOKEN);
    }
  });
});

describe.concurrent('.mcp.json', () => {
  const clean = json({
    s: odd(['t'], { LABEL: 'é ${SUBAGENTS_TEST_TOKEN} ${SUBAGENTS_TEST_UNSET:-else} ' }),
  });
  const commented = (text: string) => `// Ours\n${text.replace('"t"', '"t",')}`;

  test.each(Object.entries({ ...SAVED_AS, 'comments and trailing commas': commented }))(
    'with %s it loads, and its variables are expanded',
    async (_name, save) => {
      const { call } = await toolsOf(await load({ mcpConfig: mcpFile(save(clean)) }), 'lead');
      expect(await call('mcp__s__t')).toBe(`é ${TOKEN} else t`);
    },
  );

  test.each([
    [
      json({ s: { command: '${SUBAGENTS_TEST_UNSET}' } }),
      /mcpServers\.s\.command: .*SUBAGENTS_TEST_UNSET is not set/,
    ],
    [json({ s: { command: 'x', disabledTools: ['a'] } }), /mcpServers\.s: unknown key "disabledTools"/],
    [json({ s: { url: '${SUBAGENTS_TEST_TOKEN}' } }), /mcpServers\.s\.url: expected an http/],
    [`{\n"mcpServers": ${TOKEN} }`, /\.mcp\.json:2: not valid JSON/],
    ['{ "servers": {} }', /\.mcp\.json: mcpServers: expected/],
  ])('a mistake is named, and no key is quoted (%#)', async (content, message) => {
    const error = inspect(await load({ mcpConfig: mcpFile(content) }).catch((error) => error));
    expect(error).toMatch(message);
    expect(error).not.toContain(TOKEN);
  });

  test('an agent gets the tools that it names, and starts no other server', async () => {
    const file = (lines: string) => `---\n${lines}\n---\n`;
    const catalog = await load({
      mcpConfig: mcpFile(
        json({
          git: odd(['log', 'push', 'force.push']),
          git__hub: { command: 'no-such-program' },
          off: { command: '${SUBAGENTS_TEST_UNSET}', disabled: true },
        }),
      ),
      agentsDir: folder({
        'one.md': file('tools: Read, mcp__git__log'),
        'most.md': file('tools: mcp__git__*\ndisallowedTools: mcp__git__force_push'),
        'bare.md': file('tools: mcp__git\ndisallowedTools: mcp__git__*push'),
        'none.md': file('disallowedTools: mcp__*'),
      }),
      agents: [
        { name: 'listed', instructions: '', tools: {} },
        { name: 'picks', instructions: '', tools: {}, mcpTools: ['mcp__git__push'] },
        { name: 'open', instructions: '' },
      ],
    });
    const mcpOf = async (name: string) =>
      (await toolsOf(catalog, name)).names.filter((tool) => tool.startsWith('mcp__'));
    expect(await mcpOf('one')).toEqual(['mcp__git__log']);
    expect(await mcpOf('most')).toEqual(['mcp__git__log', 'mcp__git__push']);
    expect(await mcpOf('bare')).toEqual(['mcp__git__log']);
    expect(await mcpOf('picks')).toEqual(['mcp__git__push']);
    for (const name of ['none', 'listed', 'explorer']) expect(await mcpOf(name)).toEqual([]);
    await expect(mcpOf('open')).rejects.toThrow('MCP server "git__hub"');
  });
});
