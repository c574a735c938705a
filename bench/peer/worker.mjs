// Temporal's own AI SDK integration, set up as its documentation says.
import { fileURLToPath } from 'node:url';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { AiSdkPlugin } from '@temporalio/ai-sdk';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { documentOf, quiet, serve } from '../work.mjs';

Runtime.install(quiet(DefaultLogger));
await serve(async ({ address, taskQueue, providerUrl }) =>
  Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue,
    workflowsPath: fileURLToPath(new URL('workflows.js', import.meta.url)),
    activities: { fetchDocument: async (input) => documentOf(input) },
    plugins: [
      new AiSdkPlugin({
        modelProvider: createOpenAICompatible({ name: 'loopback', baseURL: providerUrl, apiKey: 'dummy' }),
      }),
    ],
    bundlerOptions: {
      // Its bundle does not start without these.
      webpackConfigHook: (config) => ({
        ...config,
        output: { ...config.output, publicPath: '', chunkLoading: false },
      }),
    },
  }),
);
