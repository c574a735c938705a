import { basename, extname } from 'node:path';
import { z } from 'zod';
import { check, invalidConfig } from '../checking.ts';
import { agentName } from '../config-schema.ts';
import type { AgentDefinition, Config } from '../definitions.ts';
import { chooseModel } from '../models.ts';
import { proseValue, splitAgentFile, yamlValue } from './front-matter.ts';
import { grantedTools } from './tool-names.ts';

/** `color` is only for display, so nobody is warned that it does nothing. */
const SUPPORTED = [
  'name',
  'description',
  'tools',
  'disallowedTools',
  'model',
  'maxTurns',
  'permissionMode',
  'color',
];
const UNENFORCEABLE = ['hooks', 'isolation'];
const IGNORED = ['skills', 'memory', 'background', 'effort', 'initialPrompt', 'mcpServers'];

const CLAUDE_ALIASES = ['haiku', 'sonnet', 'opus'];
const permissionMode = z.enum(['default', 'acceptEdits', 'bypassPermissions'], {
  error: 'this mode cannot be enforced. Limit the agent with `tools`, or set approvals in `toolPolicy`.',
});

export function parseAgentFile(
  text: string,
  file: string,
  config: Config,
  warn: (where: string, text: string) => void,
): AgentDefinition {
  const { fields, body } = splitAgentFile(text, file, [...SUPPORTED, ...UNENFORCEABLE, ...IGNORED]);
  for (const [key, { where }] of fields) {
    if (UNENFORCEABLE.includes(key)) throw invalidConfig(where, `${key} cannot be enforced. Remove it.`);
    if (!SUPPORTED.includes(key)) warn(where, `${key} is not supported, and is ignored.`);
  }

  function value<T>(key: string, schema: z.ZodType<T>): T | undefined {
    const field = fields.get(key);
    return field && (check(schema.nullable(), yamlValue(field), () => `${field.where}: ${key}`) ?? undefined);
  }

  function model(): string | undefined {
    const name = value('model', z.string());
    if (name === undefined || name === 'inherit') return undefined;
    const where = fields.get('model')?.where ?? file;
    // Without a config file there is no `models`, and most agent files name one of these.
    if (!config.models && CLAUDE_ALIASES.includes(name)) {
      warn(where, `the config has no \`models\`, so "${name}" means the default model.`);
      return undefined;
    }
    chooseModel(config, name, where);
    return name;
  }

  if (value('permissionMode', permissionMode) === 'bypassPermissions') {
    warn(file, 'bypassPermissions is ignored: only `toolPolicy` turns approvals off.');
  }
  const description = fields.get('description');
  return {
    name:
      value('name', agentName) ?? check(agentName, basename(file, extname(file)), () => `${file}:1: name`),
    description: description && proseValue(description),
    instructions: body,
    model: model(),
    maxSteps: value('maxTurns', z.int().min(1)),
    ...grantedTools(fields.get('tools'), fields.get('disallowedTools'), warn),
  };
}
