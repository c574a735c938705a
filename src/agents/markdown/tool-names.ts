import { invalidConfig } from '../checking.ts';
import type { AgentDefinition } from '../definitions.ts';
import { workspaceTools } from '../workspace/tools.ts';
import { yamlValue, type Field } from './front-matter.ts';

const OURS = new Map<string, string>([
  ...Object.keys(workspaceTools).map((name) => [name, name] as const),
  ['Read', 'read_file'],
  ['LS', 'list_files'],
  ['Glob', 'glob'],
  ['Grep', 'grep'],
  ['Write', 'write_file'],
  ['Edit', 'edit_file'],
  ['MultiEdit', 'edit_file'],
  ['Bash', 'shell'],
]);

/** Claude Code's tools that have no equal here. An agent without them can only do less. */
const ABSENT =
  /^(Web(Fetch|Search)|Todo(Read|Write)|Notebook(Read|Edit)|BashOutput|Kill(Bash|Shell)|Skill|SlashCommand|AskUserQuestion|(Enter|Exit)PlanMode|Task(Create|Get|List|Update|Output|Stop)|ToolSearch|SendMessage|LSP|(List|Read)McpResources?(Tool)?)$/;

interface Named {
  workspace: string[];
  mcp: string[];
  agents: string[];
  absent: string[];
}

const EVERYTHING = { workspace: Object.keys(workspaceTools), mcp: ['*'] };

export function grantedTools(
  allow: Field | undefined,
  deny: Field | undefined,
  warn: (where: string, text: string) => void,
): Pick<AgentDefinition, 'tools' | 'mcpTools' | 'subagents'> {
  const allowed = allow ? named(allow) : { ...EVERYTHING, agents: [], absent: [] };
  const denied = deny ? named(deny) : { workspace: [], mcp: [], agents: [], absent: [] };
  if (allow && allowed.absent.length > 0) {
    warn(allow.where, `the agent runs without ${allowed.absent.join(', ')}, which this runtime lacks.`);
  }
  const deniesAll = denied.agents.includes('*');
  if (deny && allowed.agents.includes('*') && denied.agents.length > 0 && !deniesAll) {
    throw invalidConfig(
      deny.where,
      'single agents cannot be excluded. List the allowed ones in tools: Agent(a, b).',
    );
  }
  return {
    tools: Object.fromEntries(
      Object.entries(workspaceTools).filter(
        ([name]) => allowed.workspace.includes(name) && !denied.workspace.includes(name),
      ),
    ),
    mcpTools: [...allowed.mcp, ...denied.mcp.map((pattern) => `!${pattern}`)],
    subagents: allowed.agents.filter((name) => !deniesAll && !denied.agents.includes(name)),
  };
}

function named(field: Field): Named {
  const found: Named = { workspace: [], mcp: [], agents: [], absent: [] };
  for (const entry of entries(field)) {
    const ours = OURS.get(entry);
    const spawn = /^(?:Agent|Task)(?:\((.*)\))?$/s.exec(entry);
    if (ours) found.workspace.push(ours);
    else if (spawn)
      found.agents.push(...(spawn[1] === undefined ? ['*'] : (spawn[1].match(/[^\s,]+/g) ?? [])));
    else if (ABSENT.test(entry)) found.absent.push(entry);
    else if (entry === '*') {
      found.workspace.push(...EVERYTHING.workspace);
      found.mcp.push(...EVERYTHING.mcp);
    } else if (entry.includes('(')) {
      throw invalidConfig(field.where, `${entry} cannot be enforced. Name the whole tool, or leave it out.`);
    } else if (entry.startsWith('mcp__')) {
      found.mcp.push(/^mcp__.+__|\*$/.test(entry) ? entry : `${entry}__*`);
    } else {
      throw invalidConfig(
        field.where,
        `unknown tool "${entry}". The tools are Read, LS, Glob, Grep, Write, Edit, Bash, Agent and mcp__server__tool.`,
      );
    }
  }
  return found;
}

/** An empty value names nothing; only an omitted one means everything. */
function entries(field: Field): string[] {
  // YAML would take a bare star for an alias.
  if (field.lines.join('').trim() === '*') return ['*'];
  const items = [yamlValue(field) ?? []].flat();
  if (!items.every((item) => typeof item === 'string')) {
    throw invalidConfig(field.where, 'expected names of tools, as a list or with commas between them.');
  }
  return items.join(',').match(/[^\s,(]*\([^)]*\)?|[^\s,]+/g) ?? [];
}
