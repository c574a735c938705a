import type { Invocation } from '../arguments.ts';
import { attach } from '../attach.ts';
import { awaitOutcome } from '../outcome.ts';
import { note, printJson } from '../terminal/output.ts';
import { readMessage, threadToWrite } from '../threads.ts';

export async function send({ flags, text }: Invocation): Promise<number> {
  const message = await readMessage(text!);
  const needs = flags['no-wait'] ? (flags.child === undefined ? 'storage' : 'answers') : 'work';
  const attachment = await attach(flags, { needs, mayCreate: flags.child === undefined });
  const { session, target } = attachment;
  const thread = await threadToWrite(session, target, flags, attachment.agent);
  if (flags.child !== undefined) await thread.child(flags.child).send(message);
  const turn = flags.child === undefined ? await thread.send(message) : undefined;
  if (!flags['no-wait']) return awaitOutcome(attachment, flags, { turn });
  if (flags.json) printJson({ thread: target.id, id: turn?.id, cursor: turn?.cursor });
  else note(`Sent to ${flags.child ?? target.id}.${attachment.ownWorker ? ' It waits for a worker.' : ''}`);
  return 0;
}
