interface Flag {
  type: 'string' | 'boolean';
  short?: string;
  /** What the help calls its value. */
  value?: string;
  about: string;
}

const text = (value: string, about: string) => ({ type: 'string', value, about }) as const;
const toggle = (about: string) => ({ type: 'boolean', about }) as const;

export const FLAGS = {
  config: text('FILE', 'Default: subagents.config.ts, .mjs or .js, if there is one here'),
  model: text('PROVIDER:ID', 'anthropic, openai, or openai-compatible at OPENAI_BASE_URL'),
  workspace: text('DIR', 'The folder that agents work in. Default: this one'),
  'agents-dir': text('DIR', 'A folder of Markdown agents'),
  'mcp-config': text('FILE', 'A file of MCP servers, such as .mcp.json'),
  thread: text('ID', 'The thread to start or go on with'),
  agent: text('NAME', "A new thread's agent. Default: lead"),
  budget: text('N', "A new thread's lifetime budget: 400000, 400k or 5usd"),
  'add-budget': text('N', 'Add to the budget of a thread that exists'),
  json: toggle('Print JSON'),
  'task-queue': text('NAME', 'Default: subagents'),
  address: text('HOST:PORT', 'A Temporal server. Default: TEMPORAL_ADDRESS, else an embedded one'),
  'data-dir': text('DIR', "The embedded server's folder. Default: .subagents"),
  'no-wait': toggle('Return once the message is stored'),
  follow: toggle('Go on after the thread has settled'),
  child: text('ID', 'Address one child, not the thread'),
  by: text('NAME', 'Who answers. Default: your user name'),
  reason: text('TEXT', 'What the agent is told'),
  'keep-children': toggle('Stop the run and let its children finish'),
  'health-port': text('PORT', 'Serve GET /healthz'),
  'metrics-port': text('PORT', 'Serve Prometheus metrics at /metrics'),
  host: text('IP', 'Where those two listen. Default: 127.0.0.1'),
  'log-format': text('FORMAT', 'text (the default) or json'),
  help: { ...toggle("Show this, or a command's own flags"), short: 'h' },
  version: { ...toggle('Show the version'), short: 'v' },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;
export type Flags = { [Name in FlagName]?: (typeof FLAGS)[Name]['type'] extends 'string' ? string : boolean };

/** Every command takes these, so that one set of flags serves a whole script. */
export const COMMON_FLAGS: readonly FlagName[] = [
  'config',
  'model',
  'workspace',
  'agents-dir',
  'mcp-config',
  'thread',
  'agent',
  'budget',
  'json',
  'task-queue',
  'address',
  'data-dir',
  'help',
  'version',
];
