import { readFile, stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '../core/errors.ts';
import { MIB } from '../core/limits.ts';
import { invalidConfig } from './checking.ts';

/** Reads a file of settings, with LF line ends. */
export async function readText(file: string): Promise<string> {
  let text: string;
  try {
    if ((await stat(file)).size > MIB) throw new Error('it is over 1 MiB.');
    text = legacyHookDecode(await readFile(file), 'utf-8').replace(/\r\n?/g, '\n');
  } catch (error) {
    throw invalidConfig(file, `cannot be read: ${messageOf(error)}`);
  }
  const damage = text.search(/[\0\uFFFD]/u);
  if (damage !== -1)
    throw invalidConfig(`${file}:${lineAt(text, damage)}`, 'this is not UTF-8. Save it as UTF-8.');
  return text;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
