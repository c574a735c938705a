import { accessSync, constants, mkdirSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { messageOf, SubagentsError } from '../../core/errors.ts';

/** The `temporal` on PATH, or else the one that Temporal's SDK downloads. */
export async function findTemporal(): Promise<string> {
  const name = process.platform === 'win32' ? 'temporal.exe' : 'temporal';
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder, name));
  try {
    return onPath.find(isProgram) ?? (await downloaded());
  } catch (cause) {
    throw new SubagentsError(
      'unreachable',
      `There is no \`temporal\` on PATH, and it could not be downloaded (${messageOf(cause)}). Install Temporal's CLI (\`brew install temporal\`, \`conda install -c conda-forge temporalio-cli\` or https://docs.temporal.io/cli), or give the address of a server.`,
      { cause },
    );
  }
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

async function downloaded(): Promise<string> {
  const downloadDir = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'durable-subagents');
  mkdirSync(downloadDir, { recursive: true });
  const cached = () =>
    readdirSync(downloadDir)
      .filter((name) => name.startsWith('temporal') && !name.endsWith('.downloading'))
      .map((name) => join(downloadDir, name))
      .findLast(isProgram);
  if (!cached()) {
    // The SDK downloads only as part of starting a server.
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const executable = { type: 'cached-download', downloadDir } as const;
    await (await TestWorkflowEnvironment.createLocal({ server: { executable } })).teardown();
  }
  const program = cached();
  if (!program) throw new Error(`nothing arrived in ${downloadDir}`);
  return program;
}
