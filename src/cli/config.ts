import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, SubagentsError } from '../core/errors.ts';
import type { Config } from '../index.ts';
import type { Flags } from './flags.ts';
import { loadModel } from './model.ts';

/** All that a worker's config is made from, with absolute paths. It holds no secret. */
export interface ConfigSource {
  cwd: string;
  file?: string;
  /** From --model: it replaces the config's default. */
  model?: string;
  /** From SUBAGENTS_MODEL: it serves where the config has no default. */
  fallbackModel?: string;
  workspace?: string;
  agentsDir?: string;
  mcpConfig?: string;
}

const FILES = ['ts', 'mjs', 'js'].map((extension) => `subagents.config.${extension}`);

const absolute = (path: string | undefined) => (path === undefined ? undefined : resolve(path));

export function configSource(flags: Flags): ConfigSource {
  return {
    cwd: process.cwd(),
    file: absolute(flags.config ?? FILES.find((file) => existsSync(file))),
    model: flags.model,
    fallbackModel: process.env.SUBAGENTS_MODEL || undefined,
    workspace: absolute(flags.workspace),
    agentsDir: absolute(flags['agents-dir']),
    mcpConfig: absolute(flags['mcp-config']),
  };
}

export async function loadConfig(source: ConfigSource, { callsModels = true } = {}): Promise<Config> {
  const config = source.file === undefined ? {} : await importConfig(source.file);
  if (source.workspace && !statSync(source.workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SubagentsError('invalid_config', `The workspace ${source.workspace} is not a folder.`);
  }
  config.workspace = source.workspace ?? config.workspace ?? source.cwd;
  if (source.agentsDir) config.agentsDir = source.agentsDir;
  if (source.mcpConfig) config.mcpConfig = source.mcpConfig;
  const name = source.model ?? (config.model === undefined ? source.fallbackModel : undefined);
  if (name !== undefined) {
    config.model = Object.hasOwn(config.models ?? {}, name) ? name : await loadModel(name, callsModels);
  }
  return config;
}

async function importConfig(file: string): Promise<Config> {
  const fail = (fault: string, cause?: unknown) =>
    new SubagentsError('invalid_config', `The config ${file} ${fault}`, { cause });
  if (!existsSync(file)) throw fail('does not exist.');
  // Node 22 runs TypeScript only in its later releases, and not all of it.
  const { createJiti } = await import('jiti');
  const exports = await createJiti(file, { interopDefault: false })
    .import<{ default?: unknown }>(file)
    .catch((error: unknown) => {
      throw fail(
        `did not load: ${messageOf(error).split('\nRequire stack')[0]!.replace(/\s+/g, ' ')}`,
        error,
      );
    });
  const exported = await exports.default;
  if (typeof exported !== 'object' || exported === null || Array.isArray(exported)) {
    throw fail('must end with `export default defineConfig({ … })`.');
  }
  const config: Config = { ...exported };
  for (const key of ['workspace', 'agentsDir', 'mcpConfig'] as const) {
    const path = config[key];
    if (typeof path === 'string') config[key] = resolve(dirname(file), path);
  }
  return config;
}
