// What a user writes. It is copied into a project that has the package installed.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { defineConfig } from 'durable-subagents';
import { AgentClient } from 'durable-subagents/client';
import { createWorker, startEmbeddedServer } from 'durable-subagents/worker';

const provider = createOpenAICompatible({
  name: 'test',
  baseURL: process.env.OPENAI_BASE_URL,
  includeUsage: true,
});
const server = await startEmbeddedServer();
const connection = await NativeConnection.connect({ address: server.address });
const worker = await createWorker({ config: defineConfig({ model: provider('test') }), connection });
const client = new Client({ connection: await Connection.connect({ address: server.address }) });

const thread = new AgentClient({ client }).thread('packaged', { agent: 'lead' });
const result = await worker.runUntil(thread.send('go').then(() => thread.settled()));
console.log(JSON.stringify(result));
await connection.close();
await server.stop();
