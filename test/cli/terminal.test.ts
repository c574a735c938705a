import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, gate, onCleanup, until } from '../support/harness.ts';
import { MAIN, MODEL, project, REFUND_CONFIG } from './project.ts';

test.skipIf(spawnSync('tmux', ['-V']).error)(
  'in a terminal, chat draws the tree, asks for approval, and goes on after Ctrl-C',
  async () => {
    const [first, last] = [gate(), gate()];
    const { dir, env, queue, read } = await project({
      files: { 'subagents.config.mjs': REFUND_CONFIG },
      async respond(request) {
        if (request.newText.includes('Think')) return last.wait().then(() => 'Late.');
        await first.wait();
        return request.toolResults[0] ?? call('refund', { order: 'A1' });
      },
    });
    const tmux = (...args: string[]) =>
      execFileSync('tmux', ['-u', '-S', join(dir, 'tmux'), ...args], { cwd: dir, env, encoding: 'utf8' });
    const shows = (pattern: RegExp) => until(() => pattern.test(tmux('capture-pane', '-p').trimEnd()));
    tmux('new-session', '-d', '-x', '120', '-y', '50', process.execPath, MAIN, 'chat', ...queue, ...MODEL);
    onCleanup(() => tmux('kill-server'));

    await shows(/>$/);
    tmux('send-keys', 'Refund it', 'Enter');
    await shows(/● lead +running.*\nBudget [█░]+ /);
    // Half a line that was typed earlier must not become the answer.
    tmux('send-keys', 'n');
    first.open();
    await shows(/"order": "A1".*Allow it\?[^\n]*:$/s);
    expect(read('paid.txt')).toBeUndefined();
    tmux('send-keys', 'y', 'Enter');
    await shows(/Paid\.\n+>$/);
    expect(read('paid.txt')).toBe('A1\n');

    tmux('send-keys', 'Think', 'Enter');
    await last.reached;
    tmux('send-keys', 'C-c');
    await shows(/^cancelled.*>$/ms);
  },
);
