import {
  APICallError,
  type LanguageModelV4,
  type LanguageModelV4CallOptions,
  type LanguageModelV4GenerateResult,
  type LanguageModelV4StreamPart,
  type LanguageModelV4StreamResult,
} from '@ai-sdk/provider';
import { messageOf } from '../core/errors.ts';
import {
  describeCall,
  textOf,
  type Script,
  type ScriptedCall,
  type ScriptedReply,
  type ScriptedStep,
} from './script.ts';

const quote = (text: string): string => JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);
const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / 4);

/** A language model that gives the replies of a script, and remembers every departure from it. */
export class ScriptedModel implements LanguageModelV4 {
  readonly specificationVersion = 'v4';
  readonly provider = 'scripted';
  readonly modelId = 'scripted';
  readonly supportedUrls = {};
  /** Every call so far, in order. */
  readonly calls: ScriptedCall[] = [];
  readonly #remaining: Map<string, ScriptedStep[]>;
  readonly #failures: unknown[] = [];
  #toolCalls = 0;

  constructor(script: Script) {
    const longestFirst = Object.entries(script).sort(([a], [b]) => b.length - a.length);
    this.#remaining = new Map(longestFirst.map(([task, steps]) => [task, [...steps]]));
  }

  /** Throws if a call was unexpected or a step threw. */
  assertExpected(): void {
    if (this.#failures.length > 0) throw this.#failures[0];
  }

  /** Throws in those cases too, and if a step is unused. */
  assertDone(): void {
    this.assertExpected();
    const unused = [...this.#remaining]
      .filter(([, steps]) => steps.length > 0)
      .map(([task, steps]) => `${steps.length} for ${quote(task)}`);
    if (unused.length > 0) throw new Error(`The script has unused steps: ${unused.join(', ')}.`);
  }

  async doGenerate(options: LanguageModelV4CallOptions): Promise<LanguageModelV4GenerateResult> {
    const { text = '', toolCalls = [], usage } = await this.#reply(describeCall(options));
    const calls = toolCalls.map(({ name, input }) => ({
      type: 'tool-call' as const,
      toolCallId: `call_${++this.#toolCalls}`,
      toolName: name,
      input: JSON.stringify(input),
    }));
    const input = usage?.input ?? tokensIn(options.prompt.map(textOf).join('\n'));
    const output = usage?.output ?? tokensIn(text + calls.map((call) => call.input).join(''));
    return {
      content: text === '' ? calls : [{ type: 'text', text }, ...calls],
      finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
      usage: {
        inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: output, text: output, reasoning: 0 },
      },
      warnings: [],
    };
  }

  async doStream(options: LanguageModelV4CallOptions): Promise<LanguageModelV4StreamResult> {
    const { content, finishReason, usage } = await this.doGenerate(options);
    const parts = content.flatMap((part): LanguageModelV4StreamPart[] =>
      part.type === 'text'
        ? [
            { type: 'text-start', id: 'text' },
            { type: 'text-delta', id: 'text', delta: part.text },
            { type: 'text-end', id: 'text' },
          ]
        : [part as LanguageModelV4StreamPart],
    );
    parts.push({ type: 'finish', finishReason, usage });
    return { stream: ReadableStream.from(parts) };
  }

  async #reply(call: ScriptedCall): Promise<ScriptedReply> {
    this.calls.push(call);
    try {
      const step = this.#nextStep(call);
      const reply = typeof step === 'function' ? await step(call) : step;
      return typeof reply === 'string' ? { text: reply } : reply;
    } catch (error) {
      this.#failures.push(error);
      // As a refused request, it ends the agent at once. Any other error would be retried as an outage.
      throw new APICallError({
        message: messageOf(error),
        url: 'scripted:',
        requestBodyValues: {},
        statusCode: 400,
      });
    }
  }

  #nextStep({ task, news }: ScriptedCall): ScriptedStep {
    const tasks = [...this.#remaining.keys()];
    const key = tasks.find((candidate) => task.includes(candidate));
    if (key === undefined)
      throw new Error(
        `The script has nothing for the task ${quote(task)}. It has: ${tasks.map(quote).join(', ')}.`,
      );
    const step = this.#remaining.get(key)?.shift();
    if (step === undefined)
      throw new Error(
        `The script has no step left for ${quote(key)}. The model was called with ${quote(news)}.`,
      );
    return step;
  }
}

export function scriptedModel(script: Script): ScriptedModel {
  return new ScriptedModel(script);
}
