import { createInterface, type Interface } from 'node:readline';
import { Writable } from 'node:stream';
import { atExit } from '../cleanup.ts';

// One reader serves the whole command, so that no line is lost between two questions.

const typedAhead: string[] = [];
let reader: Interface | undefined;
let ended = false;
let answer: ((line?: string) => void) | undefined;

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

function open(): Interface {
  // Keys that are pressed with no question open are not echoed: they would tear the live tree.
  const output = new Writable({
    write(chunk: Buffer, _encoding, done) {
      if (answer && hasTerminal()) process.stderr.write(chunk);
      done();
    },
  });
  Object.defineProperty(output, 'columns', { get: () => process.stderr.columns });
  const lines = createInterface({ input: process.stdin, output, terminal: hasTerminal() });
  lines.on('line', (line) => (answer ? answer(line) : typedAhead.push(line)));
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  lines.on('close', () => {
    ended = true;
    answer?.();
  });
  atExit(() => lines.close());
  return lines;
}

/** The next line, or nothing at the end of input or once `signal` aborts. */
export async function ask(prompt: string, signal: AbortSignal): Promise<string | undefined> {
  const line = typedAhead.shift();
  if (line === undefined) return read(prompt, signal);
  if (hasTerminal()) process.stderr.write(`${prompt}${line}\n`);
  return line;
}

/** Like `ask`, but only what is typed after the question appears can answer it. */
export async function askNow(prompt: string, signal: AbortSignal): Promise<string | undefined> {
  reader ??= open();
  // Lets the keys that the terminal has been holding arrive.
  await new Promise((resolve) => setTimeout(resolve, 50));
  if (!ended && reader.line !== '') {
    reader.write(null, { ctrl: true, name: 'e' });
    reader.write(null, { ctrl: true, name: 'u' });
  }
  return read(prompt, signal);
}

function read(prompt: string, signal: AbortSignal): Promise<string | undefined> {
  reader ??= open();
  if (ended || signal.aborted) return Promise.resolve(undefined);
  const { promise, resolve } = Promise.withResolvers<string | undefined>();
  const giveUp = () => answer?.();
  answer = (line) => {
    answer = undefined;
    signal.removeEventListener('abort', giveUp);
    if (line === undefined && hasTerminal()) process.stderr.write('\n');
    resolve(line);
  };
  signal.addEventListener('abort', giveUp);
  reader.setPrompt(prompt);
  reader.prompt(true);
  return promise;
}
