import { dirname, resolve } from 'node:path';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { z } from 'zod';
import { check, invalidConfig } from '../checking.ts';
import { lineAt, readText } from '../text-file.ts';
import { mcpServersSchema, type McpServers } from './servers.ts';

/** Keys that other clients write. None of them restricts anything. */
const IGNORED_KEYS = new Set(['description', 'disabled', 'timeout', 'autoApprove', 'alwaysAllow']);
const VARIABLE = /\$\{([^}]*?)(?::-([^}]*))?\}/g;

const fileSchema = z.object({
  mcpServers: z.record(z.string(), z.looseObject({ disabled: z.boolean().optional() })),
});

export interface McpFile {
  servers: McpServers;
  /** The values that came from the environment. */
  secrets: string[];
}

export async function readMcpFile(file: string): Promise<McpFile> {
  const text = await readText(file);
  // `JSON.parse` would quote the text near a mistake, which may be a key.
  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const { offset, error } = errors[0];
    throw invalidConfig(`${file}:${lineAt(text, offset)}`, `not valid JSON (${printParseErrorCode(error)}).`);
  }
  const locate = (path: PropertyKey[]) => (path.length > 0 ? `${file}: ${z.core.toDotPath(path)}` : file);
  const secrets: string[] = [];

  function expand(value: unknown, path: PropertyKey[]): unknown {
    if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index]));
    if (value instanceof Object) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key])]),
      );
    }
    if (typeof value !== 'string') return value;
    return value.replace(VARIABLE, (_all, name: string, fallback?: string) => {
      const found = process.env[name];
      if (!found && fallback !== undefined) return fallback;
      if (found === undefined)
        throw invalidConfig(locate(path), `the environment variable ${name} is not set.`);
      secrets.push(found);
      return found;
    });
  }

  const enabled = Object.entries(check(fileSchema, json, locate).mcpServers)
    .filter(([, server]) => !server.disabled)
    .map(([name, server]) => [
      name,
      Object.fromEntries(Object.entries(server).filter(([key]) => !IGNORED_KEYS.has(key))),
    ]);
  const expanded = expand(Object.fromEntries(enabled), ['mcpServers']);
  const servers = check(mcpServersSchema, expanded, (path) => locate(['mcpServers', ...path]));
  for (const server of Object.values(servers)) {
    if ('command' in server) server.cwd = resolve(dirname(file), server.cwd ?? '.');
  }
  return { servers, secrets };
}
