import { createRequire } from 'node:module';
import { COMMANDS, usage, type Command } from './arguments.ts';
import { COMMON_FLAGS, FLAGS, type FlagName } from './flags.ts';

const row = (left: string, right: string): string => `  ${left.padEnd(25)}${right}`;

function flagRow(name: FlagName): string {
  const flag = FLAGS[name];
  return row('value' in flag ? `--${name} ${flag.value}` : `--${name}`, flag.about);
}

export function help(command?: Command): string {
  const head = command
    ? [`Usage: subagents ${usage(command)} [flags]`, '', `${COMMANDS[command].about}.`]
    : [
        'Usage: subagents COMMAND [flags]',
        '',
        'Commands:',
        ...(Object.keys(COMMANDS) as Command[]).map((name) => row(usage(name), COMMANDS[name].about)),
      ];
  return [
    ...head,
    '',
    'Flags:',
    ...[...(command ? COMMANDS[command].flags : []), ...COMMON_FLAGS].map(flagRow),
    '',
    'Example: subagents run "Find the untested code" --model anthropic:claude-sonnet-4-5 --budget 400k',
  ].join('\n');
}

export function version(): string {
  return (createRequire(import.meta.url)('../../package.json') as { version: string }).version;
}
