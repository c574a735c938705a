import type { Flags } from '../flags.ts';
import { shellWord } from './text.ts';

/** Without these a pasted command would miss the thread, or carry its work on with other agents and tools. */
const KEPT = ['config', 'model', 'workspace', 'agents-dir', 'mcp-config', 'address', 'data-dir'] as const;

/** A command to paste, with the same server and config as this one. */
export function suggest(words: string[], flags: Flags): string {
  const kept = KEPT.flatMap((name) => (flags[name] === undefined ? [] : [`--${name}`, flags[name]]));
  return ['subagents', ...words, ...kept].map(shellWord).join(' ');
}
