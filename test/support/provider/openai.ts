import type { Body, Message, Wire } from './types.ts';

/** What OpenAI's two formats share. */
export const openaiErrors: Pick<Wire, 'error' | 'tooLong'> = {
  error: ({ status, code, message }) => ({
    error: {
      message,
      type: code === 'insufficient_quota' ? code : status < 500 ? 'invalid_request_error' : 'server_error',
      param: null,
      code: code ?? null,
    },
  }),
  tooLong: (tokens, window) => ({
    status: 400,
    code: 'context_length_exceeded',
    message: `The model takes ${window} tokens, and the input has ${tokens}.`,
  }),
};

const partsOf = (content: Body): Body[] => (Array.isArray(content) ? content : [{ text: content ?? '' }]);

export const textOf = (content: Body): string =>
  partsOf(content)
    .map((part) => part.text ?? '')
    .join('');

export const userMessages = (content: Body): Message[] =>
  partsOf(content).map((part) => ({
    role: 'user',
    text: part.text ?? '',
    file: 'text' in part ? undefined : part,
  }));

export const isSystem = (item: Body): boolean => item.role === 'system' || item.role === 'developer';

export const systemOf = (items: Body[]): string =>
  items
    .filter(isSystem)
    .map((item) => textOf(item.content))
    .join('\n');
