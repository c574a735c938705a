import * as z from 'zod/mini';

// Models often send null for an argument that they mean to leave out.
const nullish = z.nullish;

/** The arguments of the tools that the runtime itself gives to a model. */
export const runtimeCalls = {
  spawn_subagent: z.lazy(() =>
    z.object({
      subagent_type: z.string(),
      task: z.string(),
      handoff: nullish(z.string()),
      mode: nullish(z.enum(['blocking', 'background'])),
      run_in_background: nullish(z.boolean()),
      token_budget: nullish(z.number().check(z.positive())),
    }),
  ),
  inspect_subagents: z.lazy(() => z.object({ id: nullish(z.string()) })),
  message_subagent: z.lazy(() => z.object({ id: z.string(), message: z.string() })),
  cancel_subagent: z.lazy(() => z.object({ id: z.string() })),
  read_result: z.lazy(() => z.object({ id: z.string(), offset: nullish(z.int().check(z.nonnegative())) })),
};

export type RuntimeTool = keyof typeof runtimeCalls;
export type RuntimeCall<Tool extends RuntimeTool> = z.infer<(typeof runtimeCalls)[Tool]>;
