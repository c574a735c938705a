import { parse } from 'yaml';
import { messageOf } from '../../core/errors.ts';
import { invalidConfig } from '../checking.ts';

export interface Field {
  /** File and line. */
  where: string;
  /** What follows the colon, and the lines that continue it. */
  lines: string[];
}

const KEY = /^["']?([\w-]+)["']?\s*:(.*)$/s;
/** A line that its author may have meant as a limit. If it passed for prose, the agent would get every tool. */
const RESTRICTION =
  /^\s*["']?((dis)?allow(ed)?[ _-]?|(deny|denied|blocked|excluded?)[ _-]?)?(tools?|permissions?([ _-]?mode)?)["']?\s*[:=：]/i;

/**
 * Splits an agent file at its keys. Real files are seldom valid YAML as a whole: descriptions hold colons, and
 * go on unindented with lines such as `user: …`. So only one of `keys` ends a description.
 */
export function splitAgentFile(text: string, file: string, keys: string[]) {
  const lines = text.split('\n');
  const isFence = (line: string) => line.trimEnd() === '---';
  const open = lines.findIndex((line) => line.trim() !== '');
  if (!isFence(lines[open] ?? '')) {
    throw invalidConfig(
      `${file}:${Math.max(open, 0) + 1}`,
      'an agent file starts with front matter between --- lines.',
    );
  }
  const close = lines.findIndex((line, index) => index > open && isFence(line));
  if (close === -1) throw invalidConfig(`${file}:${open + 1}`, 'the front matter has no closing --- line.');

  const fields = new Map<string, Field>();
  let current: Field | undefined;
  for (const [index, line] of lines.slice(open + 1, close).entries()) {
    const where = `${file}:${open + index + 2}`;
    const [, key = '', rest = ''] = KEY.exec(line) ?? [];
    const inDescription = current !== undefined && current === fields.get('description');
    const inBlock = /^\s*[|>]/.test(current?.lines[0] ?? '') && /^\s/.test(line);
    const suspect = RESTRICTION.test(line) || (!inDescription && /tool|allow|deny|permi/i.test(key));
    if (suspect && !keys.includes(key) && !inBlock) {
      throw invalidConfig(
        where,
        'this looks like a restriction, but it would not be applied. Write `tools:` or `disallowedTools:`, unindented.',
      );
    }
    if (keys.includes(key) || (key && !inDescription)) {
      if (fields.has(key)) throw invalidConfig(where, `${key} is set twice.`);
      fields.set(key, (current = { where, lines: [rest] }));
    } else if (line.startsWith('#')) {
      continue;
    } else if (current && (inDescription || /^(\s|-|\]|$)/.test(line))) {
      current.lines.push(line);
    } else if (line.trim() !== '') {
      throw invalidConfig(where, 'expected `key: value`.');
    }
  }
  return {
    fields,
    body: lines
      .slice(close + 1)
      .join('\n')
      .trim(),
  };
}

export function yamlValue({ lines, where }: Field): unknown {
  // Editors indent with tabs, which YAML forbids, and leave a closing bracket in the first column.
  const source = lines
    .map((line) => ` ${line.replace(/^\t+/, (tabs) => '  '.repeat(tabs.length))}`)
    .join('\n');
  try {
    return (parse(`value:${source}`, { prettyErrors: false, logLevel: 'error' }) as { value: unknown }).value;
  } catch (error) {
    throw invalidConfig(where, `not valid YAML: ${messageOf(error)}`);
  }
}

/** A quoted or block scalar is YAML. Anything else is the text as it stands, colons and `#` included. */
export function proseValue(field: Field): string {
  const text = field.lines
    .map((line) => line.trim())
    .join('\n')
    .trim();
  if (!/^["'|>]/.test(text)) return text;
  try {
    return String(yamlValue(field)).trim();
  } catch {
    // Such as a quoted text with quotes inside it.
    return text;
  }
}
