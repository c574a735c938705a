import type { Unreadable } from '../core/activity-types.ts';
import { hasFiles, withoutReasoning, type Entry, type FilePart, type Withheld } from '../core/messages.ts';
import type { Agent } from './agent.ts';
import { restartContext } from './definitions.ts';

/** Marks in the context which files are not sent, so that what is priced and what is sent always agree. */
function markFiles(agent: Agent, mark: (file: FilePart, index: number) => Withheld | undefined): void {
  if (!agent.state.entries.some(hasFiles)) return;
  let changed = false;
  const entries = agent.state.entries.map((entry, index): Entry => {
    const { message } = entry;
    if (message.role !== 'user') return changed ? { ...entry, message: withoutReasoning(message) } : entry;
    const content = message.content.map((part) => {
      if (part.type !== 'file') return part;
      const withheld = mark(part, index);
      changed ||= withheld !== part.withheld;
      return { ...part, withheld };
    });
    return { ...entry, message: { role: 'user', content } };
  });
  if (changed) restartContext(agent, entries);
}

export function withholdUnreadable(agent: Agent, files: Unreadable[]): void {
  markFiles(agent, ({ ref, withheld }) => {
    const cause = files.find((file) => file.ref === ref)?.cause;
    return withheld ?? (cause === undefined ? undefined : { cause });
  });
}

/** A file that could not be read gets another try at each human message. */
export function retryUnreadable(agent: Agent): void {
  markFiles(agent, ({ withheld }) => (withheld?.refused ? withheld : undefined));
}

/** A new file may be why the provider refused a request, and it would then fail every later one too. */
export function withholdRefused(agent: Agent, cause: string): void {
  const answered = agent.state.entries.findLastIndex((entry) => entry.source === 'model');
  markFiles(
    agent,
    ({ withheld }, index) => withheld ?? (index > answered ? { cause, refused: true } : undefined),
  );
}
