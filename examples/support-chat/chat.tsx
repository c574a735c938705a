import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport, getToolName, isToolUIPart } from 'ai';
import type { ThreadUIMessage } from 'durable-subagents/client';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

const query = new URLSearchParams(location.search);
const tenant = query.get('tenant') ?? 'acme';
const chatId = query.get('chat') ?? 'main';
const api = `/api/chat/${encodeURIComponent(chatId)}`;
const headers = { 'x-demo-tenant': tenant };

async function request(url: string, body?: BodyInit) {
  const response = await fetch(url, { method: body === undefined ? 'GET' : 'POST', headers, body });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const transport = new DefaultChatTransport<ThreadUIMessage>({
  headers,
  // The thread has the conversation, so only the newest message is sent.
  prepareSendMessagesRequest({ messages }) {
    const { id, parts } = messages.at(-1)!;
    const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
    return { api, body: { id, text, files: parts.filter((part) => part.type === 'file') } };
  },
});

function Part({
  part,
  answer,
}: {
  part: ThreadUIMessage['parts'][number];
  answer?: (id: string, approved: boolean) => void;
}) {
  if (part.type === 'text') return <p>{part.text}</p>;
  if (part.type === 'file') return <aside>Attached: {part.filename}</aside>;
  if (part.type === 'data-outcome') return <aside>The answer ended early ({part.data.stopReason}).</aside>;
  if (part.type === 'data-subagent') {
    const { agent, task, state, tool } = part.data;
    return <aside>{`${agent}: ${task} (${tool ?? state})`}</aside>;
  }
  if (!isToolUIPart(part) || !part.approval) return null;
  const { id, approved } = part.approval;
  return (
    <aside>
      {getToolName(part)} {JSON.stringify(part.input)}{' '}
      {approved !== undefined && (approved ? 'approved' : 'denied')}
      {approved === undefined && answer && (
        <>
          <button onClick={() => answer(id, true)}>Approve</button>{' '}
          <button onClick={() => answer(id, false)}>Deny</button>
        </>
      )}
    </aside>
  );
}

function Chat({ history }: { history: ThreadUIMessage[] }) {
  const { messages, sendMessage, error } = useChat({
    id: chatId,
    messages: history,
    transport,
    resume: true,
  });
  const [problem, setProblem] = useState<Error>();
  const answer = (id: string, approved: boolean) =>
    request(`${api}/approval`, JSON.stringify({ id, approved })).catch(setProblem);

  async function send(form: FormData) {
    setProblem(undefined);
    const file = form.get('file') as File;
    const url = file.size > 0 && (await request('/api/uploads', file));
    const files = url ? [{ type: 'file' as const, url, mediaType: file.type, filename: file.name }] : [];
    // Not awaited: the reply streams until background work is done, and the customer may write meanwhile.
    void sendMessage({ text: form.get('text') as string, files });
  }

  return (
    <>
      <h1>{tenant} support</h1>
      {messages.map((message) => (
        <article key={message.id} className={message.role}>
          {message.parts.map((part, index) => (
            <Part key={index} part={part} answer={message === messages.at(-1) ? answer : undefined} />
          ))}
        </article>
      ))}
      <p role="alert">{(problem ?? error)?.message}</p>
      <form action={(form) => send(form).catch(setProblem)}>
        <input
          name="text"
          aria-label="Message"
          placeholder="Ask about an order"
          autoComplete="off"
          required
        />
        <button>Send</button>
        <button type="button" onClick={() => request(`${api}/stop`, '').catch(setProblem)}>
          Stop
        </button>
        <input name="file" aria-label="File" type="file" accept="image/*,text/plain,application/pdf" />
      </form>
    </>
  );
}

const root = createRoot(document.querySelector('main')!);
request(api).then(
  (history) => root.render(<Chat history={history} />),
  (error: Error) => root.render(<p role="alert">{error.message}</p>),
);
