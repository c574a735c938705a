import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { MIB } from '../../core/limits.ts';
import { endGroup, endOnExit, isolated } from '../processes.ts';
import type { CommandResult } from './workspace.ts';

/** Characters kept from each end of the output. */
const KEPT = MIB / 2;
const DRAIN_TIMEOUT = 1_000;

export async function runCommand(
  command: string,
  options: { cwd: string; env?: Record<string, string>; signal: AbortSignal },
): Promise<CommandResult> {
  const { cwd, env, signal } = options;
  signal.throwIfAborted();
  const shell = existsSync('/bin/bash') ? '/bin/bash' : true;
  const child = spawn(command, { ...isolated(env), cwd, shell, stdio: ['ignore', 'pipe', 'pipe'] });
  endOnExit(child);
  const streams = [child.stdout, child.stderr];
  const output = new Ends();
  for (const stream of streams) stream.setEncoding('utf8').on('data', (text: string) => output.add(text));
  const closed = new Promise((resolve) => child.on('close', resolve));

  const end = () => void endGroup(child);
  signal.addEventListener('abort', end);
  const exitCode = await new Promise<number | null>((resolve, reject) => {
    child.on('exit', resolve).on('error', reject);
  }).finally(() => signal.removeEventListener('abort', end));

  // What it left in the background would outlive the call, and hold the pipes open.
  await endGroup(child);
  const timer = setTimeout(() => streams.forEach((stream) => stream.destroy()), DRAIN_TIMEOUT);
  await closed;
  clearTimeout(timer);
  return { output: output.text(), exitCode };
}

/** The start and end of a text of any length. */
class Ends {
  private head = '';
  private tail = '';
  private length = 0;

  add(text: string): void {
    this.length += text.length;
    if (this.head.length < KEPT) this.head += text;
    else this.tail += text;
    if (this.tail.length > 2 * KEPT) this.tail = this.tail.slice(-KEPT);
  }

  text(): string {
    const cut = this.length - this.head.length - this.tail.length;
    return `${this.head}${cut > 0 ? `\n[${cut} characters cut]\n` : ''}${this.tail}`.toWellFormed();
  }
}
