import type { LanguageModelV4CallOptions, LanguageModelV4Message } from '@ai-sdk/provider';

export interface ScriptedReply {
  text?: string;
  toolCalls?: { name: string; input: unknown }[];
  /** Default: one token for every four bytes. */
  usage?: { input: number; output: number };
}

/** What the model was asked. */
export interface ScriptedCall {
  /** The agent's first user message. */
  task: string;
  /** The text since the model's last reply: messages, tool results, children's results and notices. */
  news: string;
  /** The names of the tools on offer. */
  tools: string[];
  options: LanguageModelV4CallOptions;
}

/** A function may assert on the call, or wait. What it throws fails the test. */
export type ScriptedStep =
  string | ScriptedReply | ((call: ScriptedCall) => string | ScriptedReply | Promise<string | ScriptedReply>);

/** Replies in order, by task. An agent follows the longest key that its first user message contains. */
export type Script = Record<string, readonly ScriptedStep[]>;

export function callTool(name: string, input: unknown = {}): ScriptedReply {
  return { toolCalls: [{ name, input }] };
}

export interface SpawnOptions {
  mode?: 'blocking' | 'background';
  handoff?: string;
  token_budget?: number;
}

export function spawn(agent: string, task: string, options: SpawnOptions = {}): ScriptedReply {
  return callTool('spawn_subagent', { subagent_type: agent, task, ...options });
}

/** One reply that makes the calls of several, so that they run in parallel. */
export function together(...replies: ScriptedReply[]): ScriptedReply {
  return { toolCalls: replies.flatMap((reply) => reply.toolCalls ?? []) };
}

export function textOf({ content }: LanguageModelV4Message): string {
  if (typeof content === 'string') return content;
  return content
    .flatMap((part) => {
      if (part.type === 'text') return part.text;
      if (part.type !== 'tool-result' || !('value' in part.output)) return [];
      return typeof part.output.value === 'string' ? part.output.value : JSON.stringify(part.output.value);
    })
    .join('\n');
}

export function describeCall(options: LanguageModelV4CallOptions): ScriptedCall {
  const messages = options.prompt.filter((message) => message.role !== 'system');
  const lastReply = messages.findLastIndex((message) => message.role === 'assistant');
  return {
    task: messages[0] ? textOf(messages[0]) : '',
    news: messages
      .slice(lastReply + 1)
      .map(textOf)
      .join('\n'),
    tools: options.tools?.map((tool) => tool.name) ?? [],
    options,
  };
}
