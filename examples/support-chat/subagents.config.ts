import { anthropic } from '@ai-sdk/anthropic';
import { defineAgent, defineConfig, defineTool } from 'durable-subagents';
import { z } from 'zod';
import { readUpload } from './uploads.ts';

/** Stands for your database. */
const orders: Record<string, { id: string; item: string; usd: number; refunded?: boolean }[]> = {
  acme: [{ id: 'A-1', item: 'Kettle', usd: 40 }],
  globex: [{ id: 'G-1', item: 'Lamp', usd: 25 }],
};

// The tenant comes from the thread's context, never from the model.
const listOrders = defineTool({
  description: "List the customer's orders.",
  inputSchema: z.object({}),
  effect: 'read',
  execute: (_, { context }) => orders[context.tenant],
});

const refund = defineTool({
  description: 'Refund an order. The customer is asked to confirm.',
  inputSchema: z.object({ orderId: z.string() }),
  approval: true,
  execute({ orderId }, { context }) {
    const order = orders[context.tenant]?.find(({ id, refunded }) => id === orderId && !refunded);
    if (!order) throw new Error('There is no such order, or it has been refunded.');
    order.refunded = true;
    return `Refunded $${order.usd}.`;
  },
});

export default defineConfig({
  model: anthropic('claude-sonnet-4-5'),
  resolveFile: async ({ ref }, { context }) => ({ data: await readUpload(context.tenant, ref) }),
  agents: [
    defineAgent({
      name: 'support',
      instructions: ({ context }) =>
        `You help customers of ${context.tenant}. Give refunds to billing, in the background, and say so.`,
      tools: { list_orders: listOrders },
      subagents: ['billing'],
      budget: { usd: 1, per: 'message' },
    }),
    defineAgent({
      name: 'billing',
      description: 'Checks an order and refunds it.',
      instructions: 'Check that the order exists, then refund it.',
      tools: { list_orders: listOrders, refund },
    }),
  ],
});
