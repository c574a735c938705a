import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { Client, Connection } from '@temporalio/client';
import { createUIMessageStreamResponse } from 'ai';
import { AgentClient, SubagentsError, type Thread } from 'durable-subagents/client';
import { build } from 'esbuild';
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type config from './subagents.config.ts';
import { saveUpload } from './uploads.ts';

const client = new Client({
  connection: await Connection.connect({ address: process.env.TEMPORAL_ADDRESS }),
});
const agents = new AgentClient<typeof config>({ client });

/** AUTHENTICATION GOES HERE. This believes a header: check your own session or token in its place. */
function authenticate(c: Context): { tenant: string; user: string } {
  const tenant = c.req.header('x-demo-tenant');
  if (tenant !== 'acme' && tenant !== 'globex') throw new HTTPException(401, { message: 'Sign in first.' });
  return { tenant, user: 'demo' };
}

/** The id starts with who is signed in, so no chat id reaches another person's thread. */
function threadOf(c: Context): Thread {
  const { tenant, user } = authenticate(c);
  return agents.thread(`${tenant}:${user}:${c.req.param('id')}`, { agent: 'support', context: { tenant } });
}

const streamed = (thread: Thread, after?: string) =>
  createUIMessageStreamResponse({ stream: thread.uiStream({ after }), keepAliveMs: 15_000 });

const file = z.object({ url: z.string(), mediaType: z.string(), filename: z.string().optional() });
const message = z.object({ id: z.string(), text: z.string(), files: z.array(file) });
const answer = z.object({ id: z.string(), approved: z.boolean() });

const page = await readFile(join(import.meta.dirname, 'index.html'), 'utf8');
const script = await build({
  entryPoints: [join(import.meta.dirname, 'chat.tsx')],
  bundle: true,
  minify: true,
  format: 'esm',
  write: false,
});

const app = new Hono()
  .use(bodyLimit({ maxSize: 5_000_000 }))
  .get('/', (c) => c.html(page))
  .get('/chat.js', (c) => c.body(script.outputFiles[0].text, 200, { 'content-type': 'text/javascript' }))
  .get('/api/chat/:id', async (c) => c.json(await threadOf(c).uiMessages()))
  .get('/api/chat/:id/stream', (c) => streamed(threadOf(c)))
  .post('/api/chat/:id', async (c) => {
    const thread = threadOf(c);
    const { id, text, files } = message.parse(await c.req.json());
    const turn = await thread.send(text, {
      id,
      files: files.map(({ url, ...rest }) => ({ ref: url, ...rest })),
    });
    return streamed(thread, turn.cursor);
  })
  .post('/api/chat/:id/approval', async (c) => {
    const [thread, by] = [threadOf(c), authenticate(c).user];
    const { id, approved } = answer.parse(await c.req.json());
    return c.json(await (approved ? thread.approve(id, { by }) : thread.deny(id, { by })));
  })
  .post('/api/chat/:id/stop', async (c) => {
    await threadOf(c).stop();
    return c.json(true);
  })
  .post('/api/uploads', async (c) =>
    c.json(await saveUpload(authenticate(c).tenant, new Uint8Array(await c.req.arrayBuffer()))),
  )
  .onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    if (error instanceof z.ZodError) return c.text(z.prettifyError(error), 400);
    if (error instanceof SubagentsError)
      return c.text(error.message, error.code === 'unreachable' ? 503 : 400);
    console.error(error);
    return c.text('Something went wrong.', 500);
  });

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT ?? 3000) }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}/?tenant=acme`),
);
