import type {
  LanguageModelV4FinishReason,
  LanguageModelV4StreamPart,
  LanguageModelV4Usage,
} from '@ai-sdk/provider';
import type { AssistantPart, TextPart } from '../../core/messages.ts';

type Block = Extract<AssistantPart, { type: 'text' | 'reasoning' }>;
type Metadata = TextPart['providerOptions'];

/** Assembles a reply from a provider's stream. A tool call's `input` is still its raw text. */
export class ReplyBuilder {
  finish: { reason: LanguageModelV4FinishReason; usage: LanguageModelV4Usage } | undefined;
  text = '';
  private readonly parts: AssistantPart[] = [];
  private readonly blocks = new Map<string, Block>();

  get isEmpty(): boolean {
    return this.parts.length === 0;
  }

  /** Providers refuse blank text blocks. Signed reasoning must go back as it came. */
  get content(): AssistantPart[] {
    return this.parts.flatMap((part): AssistantPart[] => {
      if (part.type !== 'text') return [part];
      return this.text.trim() === '' || part.text === '' ? [] : [{ ...part, text: part.text.toWellFormed() }];
    });
  }

  take(part: LanguageModelV4StreamPart): void {
    const providerOptions = 'providerMetadata' in part ? (part.providerMetadata as Metadata) : undefined;
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- the other parts hold nothing that goes back to the model
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start':
      case 'text-delta':
      case 'reasoning-delta':
      case 'text-end':
      case 'reasoning-end': {
        const block = this.block(
          part.type.startsWith('text') ? 'text' : 'reasoning',
          part.id,
          part.type.endsWith('start'),
        );
        if ('delta' in part) block.text += part.delta;
        if (part.type === 'text-delta') this.text += part.delta;
        if (providerOptions) block.providerOptions = providerOptions;
        return;
      }
      case 'tool-call':
        if (part.providerExecuted) return;
        this.parts.push({
          type: 'tool-call',
          toolCallId: part.toolCallId,
          toolName: part.toolName,
          input: part.input,
          providerOptions,
        });
        return;
      case 'custom':
        if (part.kind !== 'anthropic.message_start')
          this.parts.push({ type: 'custom', kind: part.kind, providerOptions });
        return;
      case 'finish':
        this.finish = { reason: part.finishReason, usage: part.usage };
        return;
      case 'error':
        throw part.error;
    }
  }

  private block(type: Block['type'], id: string, starts: boolean): Block {
    const key = `${type} ${id}`;
    let block = starts ? undefined : this.blocks.get(key);
    if (!block) {
      block = { type, text: '' } as Block;
      this.blocks.set(key, block);
      this.parts.push(block);
    }
    return block;
  }
}
