import { Client, WorkflowNotFoundError, type WorkflowClientInterceptor } from '@temporalio/client';
import {
  createUIMessageStreamResponse,
  DefaultChatTransport,
  readUIMessageStream,
  validateUIMessages,
} from 'ai';
import { defineTool } from 'durable-subagents';
import { AgentClient, type ThreadUIChunk, type ThreadUIMessage } from 'durable-subagents/client';
import { expect, test } from 'vitest';
import { z } from 'zod';
import {
  background,
  call,
  gate,
  gates,
  spawn,
  startApp,
  team,
  until,
  type AppOptions,
} from '../support/harness.ts';

/** Reads a stream as a browser does: over the AI SDK's wire format, through its schema and its reducer. */
function view(stream: ReadableStream<ThreadUIChunk>) {
  const transport = new DefaultChatTransport({
    fetch: async () => createUIMessageStreamResponse({ stream }),
  });
  let message: ThreadUIMessage | undefined;
  const done = (async () => {
    const chunks = await transport.reconnectToStream({ chatId: 'chat' });
    for await (message of readUIMessageStream<ThreadUIMessage>({ stream: chunks!, terminateOnError: true }));
    return message;
  })();
  const shows = (line: string) =>
    Promise.race([
      until(() => lines(message).includes(line)),
      done.then(() => expect(lines(message)).toContain(line)),
    ]);
  return { done, shows, approval: () => until(() => approvalIn(message)) };
}

const approvalIn = (message?: ThreadUIMessage) =>
  message?.parts.flatMap((part) =>
    'approval' in part && part.state === 'approval-requested' ? part.approval.id : [],
  )[0];

const lines = (message?: ThreadUIMessage) =>
  (message?.parts ?? []).flatMap((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'data-subagent')
      return `${'>'.repeat(part.data.depth)} ${part.data.task}: ${part.data.tool ?? part.data.state}`;
    if (part.type === 'data-outcome') return `${part.data.status}: ${part.data.stopReason}`;
    return 'toolCallId' in part ? `${part.type}: ${part.state}` : [];
  });

async function chat(respond: AppOptions['respond'], limits = {}) {
  const refunds: string[] = [];
  const refund = defineTool({
    description: 'Refund an order.',
    inputSchema: z.object({ order: z.string() }),
    approval: true,
    execute: ({ order }) => (refunds.push(order), 'Refunded.'),
  });
  const agents = team().map((agent) => ({ ...agent, tools: { ...agent.tools, refund } }));
  const resolveFile = () => ({ data: Buffer.from('A note.') });
  const app = await startApp({
    respond,
    config: () => ({ agents, resolveFile, limits: { retryDelay: 10, ...limits } }),
  });
  const thread = app.thread({ context: { tenant: 'a' } });
  const send = async (text: string, id?: string) =>
    view(thread.uiStream({ after: (await thread.send(text, { id })).cursor }));
  return { app, thread, send, refunds };
}

test.concurrent(
  'text arrives live, a reload replays it, and the stored message is the streamed one',
  async () => {
    const hold = gate();
    const { thread, send } = await chat(({ step }) =>
      step === 1
        ? { text: 'Looking.', ...call('read') }
        : { text: ['It has ', 'shipped.'], pace: (delta) => delta === 1 && hold.wait() },
    );
    const first = await send('Where is it?', 'm1');
    await first.shows('It has ');
    const reloaded = view(thread.uiStream());
    await reloaded.shows('It has ');
    hold.open();

    const reply = await first.done;
    expect(lines(reply)).toEqual(['Looking.', 'tool-read: output-available', 'It has shipped.']);
    expect(await reloaded.done).toEqual(reply);
    expect(await view(thread.uiStream()).done).toEqual(reply);
    const messages = await thread.uiMessages();
    expect(messages).toEqual([
      { id: 'm1', role: 'user', parts: [{ type: 'text', text: 'Where is it?' }] },
      reply,
    ]);
    await validateUIMessages({ messages });
  },
);

test.concurrent(
  'a retried call leaves its text once, and keeps an approval that arrived during it',
  async () => {
    const at = gates();
    let attempts = 0;
    const { thread, send, refunds } = await chat(async ({ task, step, newResults }) => {
      if (task === 'pay')
        return step === 1
          ? at('ask')
              .wait()
              .then(() => call('refund', { order: '7' }))
          : 'Paid.';
      if (step === 1) return background('worker', 'pay');
      if (newResults.length > 0) return 'All done.';
      if (++attempts > 1) return 'One moment.';
      return {
        text: ['One mo', 'ment', '.'],
        fault: 'cut',
        faultAfter: 2,
        pace: (delta) => delta === 1 && at('cut').wait(),
      };
    });
    const reply = await send('Refund me');
    await reply.shows('One mo');
    at('ask').open();
    await reply.approval();
    at('cut').open();
    await reply.shows('One moment.');
    await until(async () => (await thread.status()).result);
    await thread.approve(await reply.approval());

    expect(lines(await reply.done).sort()).toEqual(
      [
        'tool-spawn_subagent: output-available',
        '> pay: completed',
        'tool-refund: output-available',
        'One moment.',
        'All done.',
      ].sort(),
    );
    expect(refunds).toEqual(['7']);
  },
);

test.concurrent("a grandchild's progress and approval reach the chat, after a reload too", async () => {
  const { thread, send, refunds } = await chat(({ task, step }) => {
    if (step > 1) return 'Done.';
    return task === 'inner'
      ? call('refund', { order: '7' })
      : spawn('worker', task === 'outer' ? 'inner' : 'outer');
  });
  const reply = await send('Refund me');
  await reply.shows('>> inner: refund');
  const reloaded = view(thread.uiStream());
  await thread.deny(await reloaded.approval(), { reason: 'Too old.' });

  const message = await reply.done;
  expect(lines(message)).toEqual([
    'tool-spawn_subagent: output-available',
    '> outer: completed',
    '>> inner: completed',
    'tool-refund: output-denied',
    'Done.',
  ]);
  expect(message?.parts.find(({ type }) => type === 'tool-refund')).toMatchObject({
    input: { order: '7' },
    approval: { approved: false, reason: 'Too old.' },
  });
  expect(await reloaded.done).toEqual(message);
  expect(refunds).toEqual([]);
});

test.concurrent('the next reply takes over a background child, its approval and its wake', async () => {
  const { thread, send } = await chat(({ task, step, newText, newResults }) => {
    if (task === 'pay') return step === 1 ? call('refund', { order: '7' }) : 'Paid.';
    if (step === 1) return background('worker', 'pay');
    return newResults.length > 0 ? 'It is paid.' : newText.includes('News?') ? 'Not yet.' : 'Started.';
  });
  const first = await send('Refund me');
  await Promise.all([first.approval(), first.shows('Started.')]);
  const second = await send('News?');
  expect(lines(await first.done)).toContain('> pay: continued');
  await second.shows('Not yet.');
  await thread.approve(await second.approval());

  expect(lines(await second.done)).toEqual([
    '> pay: completed',
    'tool-refund: output-available',
    'Not yet.',
    'It is paid.',
  ]);
  expect((await thread.uiMessages()).map(lines)).toEqual([
    ['Refund me'],
    ['tool-spawn_subagent: output-available', '> pay: continued', 'Started.'],
    ['News?'],
    ['> pay: completed', 'Not yet.', 'It is paid.'],
  ]);
});

test.concurrent('a message sent mid-answer leaves each answer under its own question', async () => {
  const hold = gate();
  const { thread, send } = await chat(({ step }) =>
    step === 1
      ? { text: ['First ', 'answer.'], pace: (delta) => delta === 1 && hold.wait() }
      : 'Second answer.',
  );
  const first = await send('One');
  await first.shows('First ');
  const second = await send('Two');
  hold.open();

  const replies = await Promise.all([first.done, second.done]);
  expect(replies.map(lines)).toEqual([['First answer.'], ['Second answer.']]);
  expect((await thread.uiMessages()).filter(({ role }) => role === 'assistant')).toEqual(replies);
});

test.concurrent("the thread's own approval can be answered from the reply to a later message", async () => {
  const { thread, send, refunds } = await chat(({ step }) =>
    step === 1 ? call('refund', { order: '7' }) : 'Done.',
  );
  const first = await send('Refund me');
  await first.approval();
  const second = await send('Well?');
  await thread.approve(await second.approval());

  expect(lines(await second.done)).toEqual(['tool-refund: output-available', 'Done.']);
  expect(await first.done).toEqual((await thread.uiMessages())[1]);
  expect(refunds).toEqual(['7']);
});

test.concurrent('a replay holds the wake that followed a message to a finished child', async () => {
  const { thread, send } = await chat(({ task, step }) =>
    task === 'look' ? 'Seen.' : step === 1 ? spawn('worker', 'look') : `Answer ${step - 1}.`,
  );
  await (
    await send('Go')
  ).done;
  await thread.child((await thread.status()).children[0]!.id).send('Again');
  await until(async () => (await thread.status()).result?.report === 'Answer 2.');
  expect(lines(await view(thread.uiStream()).done).slice(-2)).toEqual(['Answer 1.', 'Answer 2.']);
});

test.concurrent("a failed run shows its outcome and not the provider's words", async () => {
  const { send } = await chat(() => ({ error: { status: 401, message: 'Bad key for account 99' } }));
  const reply = await (await send('Hello')).done;
  expect(lines(reply)).toEqual(['failed: provider_error']);
  expect(JSON.stringify(reply)).not.toContain('account 99');
});

test.concurrent('leaving a stream ends it, and the thread works on', async () => {
  const hold = gate();
  const { thread } = await chat(() => hold.wait().then(() => 'Done.'));
  const turn = await thread.send('Hello');
  const leave = new AbortController();
  const aborted = view(thread.uiStream({ after: turn.cursor, signal: leave.signal }));
  const reader = thread.uiStream().getReader();
  await reader.read();
  await reader.read();
  await hold.reached;
  leave.abort();
  await Promise.all([reader.cancel(), aborted.done]);
  hold.open();
  expect((await turn.reply()).report).toBe('Done.');
});

test.concurrent('a new chat is empty, and a wrong tenant, cursor or message gives its cause', async () => {
  const { app, thread, send } = await chat(() => 'Hi.', { maxMessageBytes: 100 });
  expect(await thread.uiMessages()).toEqual([]);
  expect(await view(thread.uiStream()).done).toBeUndefined();

  await (
    await send('Hello')
  ).done;
  const other = app.thread({ id: thread.id, context: { tenant: 'b' } });
  await expect(other.uiMessages()).rejects.toThrow('different context');
  await expect(view(other.uiStream()).done).rejects.toThrow('different context');
  await expect(view(thread.uiStream({ after: 'nonsense' })).done).rejects.toThrow('cursor');
  await expect((await send('x'.repeat(200))).done).rejects.toThrow('maxMessageBytes');
});

test.concurrent('messages and files outlast rollovers, and their words outlast retention', async () => {
  const { app, thread, send } = await chat(({ step }) => `Answer ${step}.`, { rolloverEvents: 20 });
  const files = [{ ref: 'f1', mediaType: 'text/plain', filename: 'note.txt' }];
  await (await thread.send('', { files })).reply();
  for (const text of ['Two', 'Three', 'Four']) await (await send(text)).done;
  const fileUrl = ({ ref }: { ref: string }) => `/files/${ref}`;
  const messages = await thread.uiMessages({ fileUrl });
  expect(messages[0]?.parts).toEqual([
    { type: 'file', url: '/files/f1', mediaType: 'text/plain', filename: 'note.txt' },
  ]);
  expect(messages.flatMap(lines)).toEqual([
    'Answer 1.',
    'Two',
    'Answer 2.',
    'Three',
    'Answer 3.',
    'Four',
    'Answer 4.',
  ]);

  // The server takes up to a minute to delete an execution, so this client is told that the earlier ones are gone.
  let refused = 0;
  const forgetful: WorkflowClientInterceptor = {
    query(input, next) {
      const { workflowId, runId } = input.workflowExecution;
      if (!runId) return next(input);
      refused++;
      throw new WorkflowNotFoundError('Past retention', workflowId, runId);
    },
  };
  const client = new Client({ connection: app.client.connection, interceptors: { workflow: [forgetful] } });
  expect(await new AgentClient({ client }).thread(thread.id).uiMessages({ fileUrl })).toEqual(messages);
  expect(refused).toBeGreaterThan(0);
});
