import { createHash } from 'node:crypto';
import { fits } from '../tool-policy.ts';

const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

const sanitize = (name: string) => name.replace(/[^\w-]/g, '_');
const prefixes = (server: string) => [`mcp__${server}__`, `mcp__${sanitize(server)}__`];

/** The name that a model sees. It depends on nothing else, so it is the same on every worker and every day. */
export function aliasOf(server: string, tool: string): string {
  const plain = `mcp__${server}__${tool}`;
  // Server `a__b` with tool `c` would collide with server `a` with tool `b__c`.
  const ambiguous = server.includes('__') || server.endsWith('_');
  if (!ambiguous && plain === sanitize(plain) && plain.length <= MAX_LENGTH) return plain;
  const hash = createHash('sha256').update(`${server}\0${tool}`).digest('hex').slice(0, HASH_LENGTH);
  return `${sanitize(plain).slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash}`;
}

/** The names by which a pattern may mean a tool. */
export function namesOf(server: string, tool: string): string[] {
  return [aliasOf(server, tool), ...prefixes(server).map((prefix) => prefix + tool)];
}

/** The servers whose tools a pattern can mean. It is told from names alone, so that no other is started. */
export function serversFor(pattern: string, servers: string[]): string[] {
  const [start = ''] = pattern.split('*');
  const where = (test: (prefix: string) => boolean) =>
    servers.filter((server) => prefixes(server).some(test));
  const named = where((prefix) => start.startsWith(prefix));
  return named.length > 0 || start === pattern ? named : where((prefix) => prefix.startsWith(start));
}

/** For each server that `patterns` draw on, a test of whether they select one of its tools. */
export function selection(
  patterns: readonly string[],
  servers: string[],
): Map<string, (tool: string) => boolean> {
  const denied = patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1));
  const wanted = patterns.filter((pattern) => !pattern.startsWith('!'));
  const tests = new Map<string, (tool: string) => boolean>();
  for (const server of servers) {
    const allowed = wanted.filter((pattern) => serversFor(pattern, servers).includes(server));
    const shut = denied.some((pattern) => pattern.endsWith('*') && anyFits(prefixes(server), [pattern]));
    if (allowed.length === 0 || shut) continue;
    tests.set(server, (tool) => {
      const names = namesOf(server, tool);
      // Claude Code writes `a.b` as `a_b`. That spelling may mean two tools, so it only ever excludes.
      return anyFits(names, allowed) && !anyFits([...names, ...names.map(sanitize)], denied);
    });
  }
  return tests;
}

function anyFits(names: string[], patterns: string[]): boolean {
  return patterns.some((pattern) => names.some((name) => fits(name, pattern)));
}
