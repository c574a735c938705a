// Loads in plain Node, and needs neither Vitest nor a build.
export { API_KEY, MODEL_IDS, modelAt } from './provider/models.ts';
export { background, call, spawn, together } from './provider/replies.ts';
export type { Frame, ProviderRequest } from './provider/request.ts';
export { billOf, Provider, type Bill, type ProviderOptions } from './provider/server.ts';
export { FORMATS, type Format, type Reply, type ReplyOptions, type Respond } from './provider/types.ts';
