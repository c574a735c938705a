import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { startEmbeddedServer } from 'durable-subagents/worker';
import { expect, test } from 'vitest';
import { onCleanup, until } from '../support/harness.ts';
import { isAlive, listen, project, ROOT, tempDir } from './project.ts';

async function start(options: Parameters<typeof startEmbeddedServer>[0]) {
  const server = await startEmbeddedServer(options);
  const client = new Client({ connection: Connection.lazy({ address: server.address }) });
  onCleanup(() => client.connection.close().then(() => server.stop()));
  return { server, client };
}

test('a data folder keeps workflows across a restart, for ten years', async () => {
  const dataDir = tempDir();
  const first = await start({ dataDir, port: 0 });
  await first.client.workflow.start('anything', { workflowId: 'kept', taskQueue: 'none' });
  await first.server.stop();
  expect(isAlive(first.server.pid)).toBe(false);

  const { client } = await start({ dataDir, port: 0 });
  expect((await client.workflow.getHandle('kept').describe()).status.name).toBe('RUNNING');
  const { config } = await client.workflowService.describeNamespace({ namespace: 'default' });
  expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(3650 * 86_400);
});

test('users of one data folder share a server, which ends with the last of them', async () => {
  const dataDir = tempDir();
  const users = await Promise.all([1, 2, 3].map(() => start({ dataDir, port: 0 })));
  expect(new Set(users.map(({ server }) => server.pid)).size).toBe(1);
  const last = users.pop()!;
  for (const { server } of users) await server.stop();
  await last.client.workflowService.getSystemInfo({});
  await last.server.stop();
  expect(isAlive(last.server.pid)).toBe(false);
});

test('a taken port gives way to a free one, and the Web UI is served', async () => {
  const taken = await listen();
  onCleanup(taken.close);
  const { server } = await start({ port: taken.port, ui: true });
  expect(server.address).toMatch(/^127\.0\.0\.1:/);
  expect(server.address).not.toBe(`127.0.0.1:${taken.port}`);
  expect((await fetch(server.uiUrl!)).status).toBe(200);
});

test('the server ends when its process is killed', async () => {
  const script = `const { startEmbeddedServer } = await import('./dist/worker/embedded-server.js');
    console.log(String((await startEmbeddedServer()).pid));
    setInterval(() => {}, 1000);`;
  const owner = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT });
  onCleanup(() => owner.kill());
  const pid = Number(await once(owner.stdout, 'data'));
  expect(isAlive(pid)).toBe(true);
  owner.kill('SIGKILL');
  await until(() => !isAlive(pid));
});

test('a server that lost its keeper is named, and its database is not opened twice', async () => {
  const dataDir = tempDir();
  const { server } = await start({ dataDir, port: 0 });
  onCleanup(() => process.kill(server.pid, 'SIGKILL'));
  const keeper = Number(execFileSync('ps', ['-o', 'ppid=', '-p', String(server.pid)]));
  process.kill(keeper, 'SIGKILL');
  await server.ended;
  await expect(startEmbeddedServer({ dataDir, port: 0 })).rejects.toThrow(`process ${server.pid}`);
});

test('a damaged database gives an error with the cause', async () => {
  const dataDir = tempDir();
  writeFileSync(join(dataDir, 'temporal.db'), 'This is not SQLite. '.repeat(100));
  await expect(startEmbeddedServer({ dataDir, port: 0 })).rejects.toThrow(/did not start: .*not a database/);
});

test('with no temporal on PATH, an earlier download is used', async () => {
  const { run, dir } = await project({ embedded: true });
  await (await startEmbeddedServer({ dataDir: join(dir, '.subagents'), port: 0 })).stop();
  const cache = join(dir, '.cache/durable-subagents');
  mkdirSync(cache, { recursive: true });
  symlinkSync(
    execFileSync('which', ['temporal'], { encoding: 'utf8' }).trim(),
    join(cache, 'temporal-sdk-typescript-1'),
  );
  const { stderr } = await run(['status', 'nobody'], { env: { PATH: '' } });
  expect(stderr).toContain('no thread "nobody"');
});
