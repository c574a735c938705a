import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { invalidConfig } from '../checking.ts';
import type { Config } from '../definitions.ts';
import type { Declared } from '../roster.ts';
import { readText } from '../text-file.ts';
import { parseAgentFile } from './agent-file.ts';

export async function readAgentsDir(folder: string, config: Config, warnings: string[]): Promise<Declared[]> {
  const warn = (where: string, text: string) => void warnings.push(`${where}: ${text}`);
  const paths = await readdir(folder, { recursive: true }).catch((error: unknown) => {
    throw invalidConfig('config.agentsDir', `cannot be read: ${messageOf(error)}`);
  });
  const declared: Declared[] = [];
  // Hidden ones are editors' locks and macOS's resource forks.
  for (const path of paths.filter((name) => /\.md$/i.test(name) && !/(^|[\\/])\./.test(name)).sort()) {
    const file = join(folder, path);
    const text = await readText(file);
    if (/^readme\.md$/i.test(basename(file)) && !text.startsWith('---'))
      warn(file, 'skipped: it is not an agent.');
    else declared.push({ agent: parseAgentFile(text, file, config, warn), where: file });
  }
  return declared;
}
