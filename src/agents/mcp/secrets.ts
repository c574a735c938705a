import type { McpServer } from './servers.ts';

/** Anything shorter is more likely a word of the message than a key. */
const SHORTEST = 6;

/** Makes a function that takes a server's credentials out of an error, since servers often quote them. */
export function redactor(server: McpServer, others: string[]): (text: string) => string {
  const secrets = [...others, ...credentials(server)]
    // The token of `Bearer token` may be quoted alone.
    .flatMap((value) => [value.trim(), value.trim().split(/\s+/).at(-1) ?? ''])
    .filter((value) => value.length >= SHORTEST)
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
}

function credentials(server: McpServer): string[] {
  if (!('url' in server)) return Object.values(server.env ?? {});
  const url = new URL(server.url);
  return [...Object.values(server.headers ?? {}), server.url, url.password, ...url.searchParams.values()];
}
