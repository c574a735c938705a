import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { LimitsConfig } from 'durable-subagents';
import type { Boundary } from './boundaries.ts';

export interface WorkerSettings {
  address: string;
  namespace: string;
  taskQueue: string;
  providerUrl: string;
  /** The file in which tools leave their effects. */
  effects: string;
  limits?: LimitsConfig;
  /** Whether those tools never return. */
  hang?: boolean;
  /** By thread id: where the worker stops working on that thread's tree. */
  freezeAt?: Record<string, Boundary>;
  shutdownGraceTime?: number;
}

/** A worker in a process of its own, which can be killed. */
export class WorkerProcess {
  /** The threads that have reached their boundary. */
  readonly frozen = new Set<string>();
  /** Resolves once it polls. */
  readonly ready: Promise<void>;
  /** Its exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>;
  /** The end of what it wrote to standard error. */
  log = '';
  readonly #child: ChildProcess;

  constructor(settings: WorkerSettings) {
    const child = fork(new URL('worker-main.ts', import.meta.url), [JSON.stringify(settings)], {
      execArgv: ['--experimental-strip-types', '--no-warnings'],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#child = child;
    child.stderr
      ?.setEncoding('utf8')
      .on('data', (text: string) => (this.log = (this.log + text).slice(-8_000)));
    child.on('message', ({ frozen }: { frozen?: string }) => frozen && this.frozen.add(frozen));
    this.exited = once(child, 'exit').then(([code, signal]) => code ?? signal);
    this.ready = new Promise((resolve, reject) => {
      child.once('message', () => resolve());
      child.once('close', () => reject(new Error(`The worker ended before it was ready:\n${this.log}`)));
    });
  }

  kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | string> {
    this.#child.kill(signal);
    return this.exited;
  }
}
