import { parseArgs } from 'node:util';
import { messageOf, SubagentsError } from '../core/errors.ts';
import type { Budget } from '../core/status.ts';
import { COMMON_FLAGS, FLAGS, type FlagName, type Flags } from './flags.ts';

interface CommandSpec {
  /** Its positional arguments. One in brackets may be left out, and THREAD may be given as --thread. */
  takes: string[];
  flags: FlagName[];
  about: string;
}

export const COMMANDS = {
  run: {
    takes: ['[TASK]'],
    flags: ['add-budget'],
    about: 'Run a task to its end. "-" reads it from standard input',
  },
  chat: { takes: [], flags: ['add-budget'], about: 'Talk to a thread' },
  worker: {
    takes: [],
    flags: ['health-port', 'metrics-port', 'host', 'log-format'],
    about: 'Run a worker until SIGTERM, then drain',
  },
  send: {
    takes: ['THREAD', 'MESSAGE'],
    flags: ['add-budget', 'no-wait', 'child'],
    about: 'Send a message and print the reply',
  },
  status: { takes: ['THREAD'], flags: [], about: "Show a thread's tree, budget and approvals" },
  watch: { takes: ['THREAD'], flags: ['follow'], about: 'Follow a thread until it settles' },
  list: { takes: [], flags: [], about: 'List the threads' },
  approve: { takes: ['THREAD', 'APPROVAL'], flags: ['by'], about: 'Let a tool call run' },
  deny: { takes: ['THREAD', 'APPROVAL'], flags: ['by', 'reason'], about: 'Refuse a tool call' },
  stop: { takes: ['THREAD'], flags: ['keep-children', 'child'], about: 'Stop a thread and all below it' },
  demo: { takes: [], flags: [], about: 'Survey this folder with a rule-based model: no key needed' },
} satisfies Record<string, CommandSpec>;

export type Command = keyof typeof COMMANDS;

export interface Invocation {
  command: Command;
  /** `thread` is set for every command that takes THREAD. */
  flags: Flags;
  /** The task, message or approval id. */
  text?: string;
}

export function badInput(message: string): SubagentsError {
  return new SubagentsError('invalid_input', message);
}

function isCommand(word: string | undefined): word is Command {
  return word !== undefined && Object.hasOwn(COMMANDS, word);
}

export function usage(command: Command): string {
  return [command, ...COMMANDS[command].takes].join(' ');
}

export function parseArguments(args: string[]): Invocation | { show: 'help' | 'version'; command?: Command } {
  const { values: flags, positionals } = split(args);
  const [command, ...words] = positionals;
  if (flags.version) return { show: 'version' };
  if (command === undefined || command === 'help') return { show: 'help', command: words.find(isCommand) };
  if (!isCommand(command)) {
    throw badInput(`There is no command "${command}". The commands are ${Object.keys(COMMANDS).join(', ')}.`);
  }
  if (flags.help) return { show: 'help', command };

  const spec: CommandSpec = COMMANDS[command];
  for (const [name, value] of Object.entries(flags) as [FlagName, unknown][]) {
    if (![...COMMON_FLAGS, ...spec.flags].includes(name))
      throw badInput(`${command} does not take --${name}.`);
    if (value === '') throw badInput(`--${name} needs a value.`);
  }
  if (flags.thread !== undefined && spec.takes[0] === 'THREAD') words.unshift(flags.thread);
  const missing = spec.takes.slice(words.length).filter((name) => !name.startsWith('['));
  if (missing.length > 0 || words.length > spec.takes.length) {
    const fault =
      missing.length > 0
        ? `Missing ${missing.join(' and ')}`
        : 'Too many arguments (quote text that has spaces)';
    throw badInput(`${fault}. Usage: subagents ${usage(command)}`);
  }
  if (spec.takes[0] === 'THREAD') flags.thread = words.shift();
  for (const name of ['budget', 'add-budget'] as const) budgetOf(flags, name);
  return { command, flags, text: words[0] };
}

function split(args: string[]) {
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true });
  } catch (error) {
    const unknown = (error as NodeJS.ErrnoException).code === 'ERR_PARSE_ARGS_UNKNOWN_OPTION';
    if (unknown && args.some((arg) => /^-[^=]*\s/.test(arg)))
      throw badInput('Text that starts with a dash is taken for a flag. Put it last, after --.');
    throw badInput(`${messageOf(error).split(/\.\s/)[0]}. See subagents --help.`);
  }
}

export function budgetOf(
  flags: Flags,
  name: 'budget' | 'add-budget',
): Extract<Budget, number | { usd: number }> | undefined {
  const text = flags[name];
  if (text === undefined) return undefined;
  const [, dollar, digits, suffix] = /^(\$?)(\d[\d_]*(?:\.\d+)?)(k|m|usd)?$/.exec(text.toLowerCase()) ?? [];
  const amount = Number(digits?.replaceAll('_', '')) * (suffix === 'k' ? 1e3 : suffix === 'm' ? 1e6 : 1);
  const inDollars = dollar === '$' || suffix === 'usd';
  if (!(inDollars ? amount > 0 : amount >= 1) || amount > Number.MAX_SAFE_INTEGER) {
    throw badInput(`--${name} must be tokens (400000, 400k) or dollars (5usd) above zero, not "${text}".`);
  }
  return inDollars ? { usd: amount } : Math.round(amount);
}

export function portOf(flags: Flags, name: 'health-port' | 'metrics-port'): number | undefined {
  const text = flags[name];
  if (text === undefined) return undefined;
  const port = /^\d+$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > 65_535) throw badInput(`--${name} must be a number from 1 to 65535, not "${text}".`);
  return port;
}
