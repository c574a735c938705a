import { expect, test } from 'vitest';
import { background, call, gate, spawn } from '../support/harness.ts';
import { MODEL, project, REFUND_CONFIG, ROOT } from './project.ts';

test('run delegates over real files, and prints only the last reply on standard output', async () => {
  const { run, provider } = await project({
    files: { 'notes.txt': 'The answer is 42.' },
    respond(request) {
      if (request.task.includes('Read the notes')) {
        return request.step === 1 ? call('read_file', { path: 'notes.txt' }) : request.toolResults[0]!;
      }
      if (request.step === 1) return background('explorer', 'Read the notes');
      return request.results[0]?.text.includes('42') ? 'It is 42.' : 'Waiting.';
    },
  });
  const { code, stdout, stderr } = await run(['run', 'What is the answer?', ...MODEL]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'It is 42.\n' });
  expect(stderr).toMatch(/^\[.*explorer.*\] read_file .*notes\.txt/m);
  expect(stderr).toContain(`completed; ${provider.bill.weighted.toLocaleString('en')} tokens`);
});

test('a thread out of budget exits 2 with its result as JSON, and goes on with more', async () => {
  const { run, provider, id } = await project({
    files: { 'big.txt': 'Some words to read.\n'.repeat(400) },
    respond: (request) => (request.isReport ? 'So far.' : call('read_file', { path: 'big.txt' })),
  });
  const flags = ['--thread', id, '--json', '--model', 'anthropic:claude-sonnet-4-5'];
  const first = await run(['run', 'Read on', '--budget', '20k', ...flags]);
  expect(JSON.parse(first.stdout)).toMatchObject({
    status: 'partial',
    stopReason: 'budget',
    report: 'So far.',
  });
  expect(first.code).toBe(2);
  expect(provider.bill.weighted).toBeLessThanOrEqual(20_000);

  provider.respond = () => 'Finished.';
  const second = await run(['run', 'Go on', '--add-budget', '100k', ...flags]);
  expect(JSON.parse(second.stdout)).toMatchObject({ status: 'completed', report: 'Finished.' });
});

test('a refused key exits 1 and names the cause', async () => {
  const { run } = await project({ respond: () => ({ error: { status: 401, message: 'Bad key' } }) });
  const { code, stderr } = await run(['run', 'go'], { env: { SUBAGENTS_MODEL: 'openai:gpt-5' } });
  expect(stderr).toMatch(/failed \(provider_error\).*API key/);
  expect(code).toBe(1);
});

test("a model's control codes reach neither stream", async () => {
  const text = 'a\u001b[2Jb\u009b1mc\rd\u202ee';
  const { run } = await project({
    respond: (request) => (request.task === 'go' && request.step === 1 ? spawn('explorer', text) : text),
  });
  const other = await project({ respond: () => text });
  const [plain, json] = await Promise.all([
    run(['run', 'go', ...MODEL]),
    other.run(['run', 'go', '--json', ...MODEL]),
  ]);
  expect(plain.stdout).toBe('a\\u001b[2Jb\\u009b1mc\\u000dd\\u202ee\n');
  expect(plain.stderr + json.stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  expect(JSON.parse(json.stdout).report).toBe(text);
});

test('with no terminal an approval is denied, and both the user and the model are told why', async () => {
  const { run, read } = await project({
    files: { 'subagents.config.mjs': REFUND_CONFIG },
    respond: (request) => (request.step === 1 ? call('refund', { order: 'A1' }) : request.toolResults[0]!),
  });
  const { stdout, stderr } = await run(['run', 'go', ...MODEL]);
  expect(stderr).toMatch(/Denied refund.*no terminal/);
  expect(stdout).toContain('no terminal');
  expect(read('paid.txt')).toBeUndefined();
});

test('Ctrl-C stops the whole tree and prints the work so far', async () => {
  const stuck = gate();
  const { start, provider } = await project({
    files: { 'notes.txt': 'Notes.' },
    async respond(request) {
      if (request.task === 'go') return spawn('explorer', 'Look');
      if (request.step > 1) await stuck.wait();
      return call('read_file', { path: 'notes.txt' });
    },
  });
  const { child, ended } = start(['run', 'go', ...MODEL]);
  await stuck.reached;
  child.kill('SIGINT');
  const { code, stdout, stderr } = await ended;
  expect(code).toBe(1);
  expect(stderr).toMatch(/^cancelled/m);
  expect(stdout).toContain('notes.txt');
  expect(provider.requests.at(-1)!.outcome).toBe('abandoned');
});

test("a TypeScript config's paths are relative to its file, and its first agent leads", async () => {
  const { run, provider } = await project({
    files: {
      'package.json': '{ "type": "commonjs" }',
      'team/data/notes.txt': 'Found.',
      'team/role.ts': "export enum Role { Clerk = 'You are the clerk.' }",
      'team/setup.ts': `\uFEFFimport { defineConfig, readOnlyWorkspaceTools as tools } from 'durable-subagents';\r
        import { Role } from './role.js';\r
        const name: string = 'clerk';\r
        export default defineConfig({ workspace: 'data', agents: [{ name, instructions: Role.Clerk, tools }] });`,
    },
    respond: (request) =>
      request.step === 1 ? call('read_file', { path: 'notes.txt' }) : request.toolResults[0]!,
  });
  expect((await run(['run', 'go', '--config', 'team/setup.ts', ...MODEL])).stdout).toBe('Found.\n');
  expect(provider.requests[0]!.system).toContain('You are the clerk.');
});

test('chat takes each line as a message to one thread', async () => {
  const { run } = await project({ respond: (request) => `Reply ${request.step}.` });
  const { code, stdout } = await run(['chat', ...MODEL], {
    input: 'one\r\n\r\ntwo\r\n/quit\r\n/status\r\n/exit\r\nthree\r\n',
  });
  expect(stdout).toMatch(/^Reply 1\.\nReply 2\.\nThread .*Budget/s);
  expect(stdout).not.toContain('Reply 3.');
  expect(code).toBe(0);
});

test('the demo needs no model, says what it is, and shows a partial report', async () => {
  const { run, provider } = await project();
  const { code, stdout, stderr } = await run(['demo', '--workspace', ROOT]);
  expect(stderr).toContain('not an LLM');
  expect(stdout).toMatch(/: completed; .*\nI read \d+ of \d+ files/);
  expect(stdout).toMatch(/: partial \(budget\); .*\nI was stopped early, after [1-9]/);
  expect(stdout).toContain('4 explorers reported');
  expect(provider.requests).toEqual([]);
  expect(code).toBe(0);
});
