// A Chat Completions model that costs as little as can be, so that the figures are the runtimes' own.
// A task is a line of settings, such as "job id=a steps=40 bytes=1000"; the model keeps each job's step.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const taskOf = (settings) => `job ${new URLSearchParams(settings).toString().replaceAll('&', ' ')};`;

const call = (name, input, index = 0) => ({
  index,
  id: `call_${crypto.randomUUID().slice(0, 8)}`,
  type: 'function',
  function: { name, arguments: JSON.stringify(input) },
});

function replyTo(job, step) {
  const {
    id,
    steps = 0,
    bytes,
    children,
    mode,
    childSteps = 0,
    childDelay = 0,
    pace = childDelay,
    last = bytes,
  } = job;
  if (children && step === 1) {
    const task = (index) =>
      taskOf({ id: `${id}.${index}`, steps: childSteps, bytes: bytes ?? 0, delay: childDelay, pace });
    const spawn = (_, index) =>
      call('spawn_subagent', { subagent_type: 'reader', task: task(index), mode }, index);
    return { tool_calls: Array.from({ length: Number(children) }, spawn) };
  }
  const size = step > Number(job.big ?? Infinity) ? last : bytes;
  return step <= Number(steps)
    ? { tool_calls: [call('fetch', { bytes: Number(size), seed: step })] }
    : { content: 'Done.' };
}

export async function startModel() {
  const steps = new Map();
  const events = new EventEmitter();
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const at = body.indexOf('job id=');
    const settings = body.toString('utf8', at + 4, body.indexOf(';', at));
    const job = Object.fromEntries(new URLSearchParams(settings.replaceAll(' ', '&')));
    const tail = body.toString('utf8', Math.max(0, body.length - 4_000));
    const summary = tail.includes('replaced by your summary');
    const step = (steps.get(job.id) ?? 0) + (summary ? 0 : 1);
    steps.set(job.id, step);
    const tell = (kind) => events.emit(kind, { id: job.id, step, bytes: body.length, at: performance.now() });
    if (!summary) tell('request');

    const message = { role: 'assistant', ...(summary ? { content: 'A summary.' } : replyTo(job, step)) };
    const choice = { index: 0, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' };
    const usage = { prompt_tokens: Math.ceil(body.length / 4), completion_tokens: 20 };
    const delay = Number(job.delay ?? 0);
    if (tail.includes('"stream":true')) {
      const chunk = (data) => `data: ${JSON.stringify({ id: 'c', ...data })}\n\n`;
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (
        const end = performance.now() + delay;
        performance.now() < end && !response.destroyed;
        await sleep(Math.min(job.pace ?? delay, delay))
      ) {
        response.write(chunk({ choices: [{ index: 0, delta: { content: 'word ' } }] }));
        tell('word');
      }
      response.end(`${chunk({ choices: [{ ...choice, delta: message }], usage })}data: [DONE]\n\n`);
    } else {
      if (delay > 0) await sleep(delay);
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ id: 'c', choices: [{ ...choice, message }], usage }));
    }
    tell('reply');
  });
  await once(server.listen(0, '127.0.0.1', 4_096), 'listening');
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, events, steps, stop };
}
