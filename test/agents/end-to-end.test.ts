import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { historyText } from '../control/stage.ts';
import {
  call,
  eventsUntilSettled,
  logs,
  onCleanup,
  prose,
  range,
  spawn,
  startApp,
  together,
} from '../support/harness.ts';
import { folder } from './fixtures.ts';
import { httpReference } from './http-reference.ts';

const write = (path: string, content = path) => call('write_file', { path, content });

describe.concurrent('a real thread', () => {
  test('uses a Markdown agent and its MCP tool, whose header is in no history, log or error', async () => {
    const token = 'dummy-mcp-token-456789';
    const server = await httpReference(onCleanup);
    const root = folder({
      'notes.md': 'Ticket 42 is open.',
      'agents/triage.md':
        '---\r\nname: triage\r\ndescription: Sorts tickets.\r\ntools: Read, mcp__ref__echo\r\n---\r\nYou sort tickets.\r\n',
      '.mcp.json': JSON.stringify({
        mcpServers: { ref: { type: 'http', url: server.url, headers: { Authorization: `Bearer ${token}` } } },
      }),
    });
    const echo = call('mcp__ref__echo', { message: 'ping' });
    const app = await startApp({
      config: () => ({
        workspace: root,
        agentsDir: join(root, 'agents'),
        mcpConfig: join(root, '.mcp.json'),
      }),
      respond({ task, step }) {
        if (task === 'go') return step === 1 ? spawn('triage', 'sort') : 'Done.';
        // The server's refusal quotes the token.
        server.refuse = step === 2;
        return [together(call('read_file', { path: 'notes.md' }), echo), echo][step - 1] ?? 'Sorted.';
      },
    });
    const { thread, status } = await app.run('go');

    const [first, second, third] = app.provider.requestsFor('sort');
    expect(first!.system).toContain('You sort tickets.');
    expect(first!.tools).toEqual(['read_file', 'mcp__ref__echo', 'read_result']);
    expect(second!.toolResults).toEqual([expect.stringContaining('Ticket 42 is open.'), 'Echo: ping']);
    expect(third!.toolResults[0]).toContain('Bad token');
    expect(status.children).toMatchObject([{ result: { report: 'Sorted.', work: { read: ['notes.md'] } } }]);
    expect(server.keys).toEqual(new Set([`Bearer ${token}`]));

    // A thread that starts while the server refuses fails in another place: the listing of tools.
    server.refuse = true;
    await app.restartWorker();
    const refused = await app.run('go');
    expect(refused.result).toMatchObject({ status: 'failed', error: expect.stringContaining('"ref"') });

    const stored = await historyText(app, [thread.id, status.children[0]!.id, refused.thread.id]);
    const shown = [logs, status, refused.status, await eventsUntilSettled(thread), app.provider.requests];
    expect(stored).toContain('Bad token');
    expect(
      stored + inspect(shown, { depth: null, maxStringLength: null, maxArrayLength: null }),
    ).not.toContain(token);
  });

  test("stays in one worker's folder, and fails clearly once that worker is gone", async () => {
    const folders = [folder({ 'where.txt': 'folder 0' }), folder({ 'where.txt': 'folder 1' })];
    const configOf = (workspace: string) => () => ({ workspace });
    const app = await startApp({
      workers: 0,
      config: configOf(''),
      respond({ task, step, newText }) {
        const look = call('read_file', { path: 'where.txt' });
        if (newText === 'Look again.') return look;
        if (task === 'go')
          return step === 1 ? together(range(3).map((n) => spawn('coder', `c${n}`))) : newText;
        return step <= 3 ? together(write(`${task}-${step}.txt`), look) : 'Done.';
      },
    });
    const workers = await Promise.all(folders.map((root) => app.startWorker({ config: configOf(root) })));
    const { thread } = await app.run('go');

    const counts = folders.map((root) => readdirSync(root).length - 1);
    expect(counts.toSorted((a, b) => a - b)).toEqual([0, 9]);
    const home = counts.indexOf(9);
    const looks = app.provider.requests.flatMap(({ task, toolResults }) =>
      task === 'go' ? [] : toolResults.slice(1),
    );
    expect(looks).toEqual(range(9).map(() => expect.stringContaining(`folder ${home}`)));

    await workers[home]!.stop();
    const { report } = await (await thread.send('Look again.')).reply();
    expect(report).toMatch(/The tool did not run: this thread's workspace is/);
    for (const root of folders) expect(report).toContain(root);
  });

  test('gets from a coder that runs out of budget a report of exactly the files it changed', async () => {
    const before = { 'a.ts': 'old', 'b.ts': 'old', 'long.md': prose(3_000).replaceAll('. ', '.\n') };
    const root = folder(before);
    const app = await startApp({
      config: () => ({ workspace: root }),
      respond({ task, step, isReport }) {
        if (task === 'go') return step === 1 ? spawn('coder', 'fix', { token_budget: 60_000 }) : 'Done.';
        if (isReport) return 'I am half way.';
        if (step > 1) return together(write(`new-${step}.ts`), call('read_file', { path: 'long.md' }));
        return together(
          call('edit_file', { path: 'a.ts', old_string: 'old', new_string: 'new' }),
          call('edit_file', { path: 'b.ts', old_string: 'absent', new_string: 'new' }),
          write('../outside.ts'),
        );
      },
    });
    const { status } = await app.run('go');

    const changed = readdirSync(root).filter(
      (path) => readFileSync(join(root, path), 'utf8') !== before[path],
    );
    const result = status.children[0]!.result!;
    expect(changed).toEqual(expect.arrayContaining(['a.ts', 'new-2.ts']));
    expect(result).toMatchObject({ status: 'partial', stopReason: 'budget', reportSource: 'report_turn' });
    expect(result.work.written.toSorted()).toEqual(changed.toSorted());
    const list = result.work.written.map((path) => `- ${path}`).join('\n');
    expect(result.report).toBe(`I am half way.\n\nFiles written:\n${list}`);
    expect(app.provider.requestsFor('go').at(-1)!.results[0]!.text).toContain(list);
  });
});
