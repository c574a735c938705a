import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgentClient } from 'durable-subagents/client';
import { expect, test } from 'vitest';
import { call } from '../support/provider.ts';
import { until } from '../support/waiting.ts';
import { stage } from './stage.ts';

test('a Schedule audits 200 packages under one cap, with a typed finding for each', async () => {
  const { provider, client, cwd, file, node, worker } = await stage(
    'nightly-audit',
    ({ task, step, toolResults }) => {
      const path = /Audit (\S+)/.exec(task)?.[1];
      if (step === 1) return call('look_up', { path });
      return JSON.stringify({ path, risk: 'low', reason: `Version ${JSON.parse(toolResults[0]!).version}` });
    },
  );
  copyFileSync('package-lock.json', join(cwd, 'package-lock.json'));
  await worker();
  await node([file('schedule.ts')]).succeeded();
  await node([file('schedule.ts'), '--now']).succeeded();
  const schedule = client.schedule.getHandle('nightly-audit');
  const { action } = await until(async () => (await schedule.describe()).info.recentActions[0]);
  const { stdout, stderr } = await node([file('report.ts')]).succeeded();

  const packages = Object.entries<{ version: string }>(
    JSON.parse(readFileSync('package-lock.json', 'utf8')).packages,
  );
  const findings = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(findings).toHaveLength(200);
  expect(findings).toEqual(
    packages
      .slice(1, 201)
      .map(([path, { version }]) => ({ path, risk: 'low', reason: `Version ${version}` })),
  );
  const { input, output } = provider.bill;
  expect(stderr).toContain(`Spent $${((input * 3 + output * 15) / 1e6).toFixed(2)}.`);
  const status = await new AgentClient({ client }).thread(action.workflow.workflowId).status();
  expect(status.budget).toMatchObject({ unit: 'usd', total: 20 });
  expect((await schedule.describe()).info.nextActionTimes[0]?.getUTCHours()).toBe(2);
});
