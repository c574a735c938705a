import { invalidConfig } from './checking.ts';
import { overlay } from './config-schema.ts';
import type { ToolDefinition } from './definitions.ts';
import type { ToolPolicy } from './mcp/servers.ts';

/** Whether a name fits a pattern, in which `*` stands for any text. */
export function fits(name: string, pattern: string): boolean {
  const parts = pattern.split('*').map((part) => part.replace(/\W/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`, 's').test(name);
}

/** Applies every rule that fits one of the tool's names. An exact name wins, and then the longer pattern. */
export function withPolicy(tool: ToolDefinition, names: string[], policy: ToolPolicy = {}): ToolDefinition {
  const rank = (pattern: string) => (pattern.includes('*') ? pattern.length : Number.MAX_SAFE_INTEGER);
  return Object.keys(policy)
    .filter((pattern) => names.some((name) => fits(name, pattern)))
    .sort((a, b) => rank(a) - rank(b))
    .reduce((result, pattern) => overlay(result, policy[pattern]), tool);
}

/** A misspelt name would silently leave a tool without its approval. MCP tools are not known until they are listed. */
export function checkPolicy(policy: ToolPolicy | undefined, tools: string[]): void {
  const stray = Object.keys(policy ?? {}).find(
    (name) => !/^mcp__.+__|\*/.test(name) && !tools.includes(name),
  );
  if (stray === undefined) return;
  const names = [...new Set(tools), 'mcp__server__tool'].join(', ');
  throw invalidConfig('config.toolPolicy', `no tool is named "${stray}". The tools are ${names}.`);
}
