import { posix } from 'node:path';
import type { LanguageModelV4CallOptions, LanguageModelV4Prompt } from '@ai-sdk/provider';

export const DEMO_TASK = 'Survey this repository.';

/** Enough for a few steps and a report, and too little for a whole repository. */
const TOO_LITTLE = 16_000;
const SOURCES = '*.{ts,tsx,js,mjs,py,go,rs,java,rb,c,cpp,cs}';
const FOLDERS = 3;
const SMALL_FOLDER = 8;
const LINES = 80;

interface Reply {
  text?: string;
  calls?: { tool: string; input: object }[];
}

interface Exchange {
  tool: string;
  path?: string;
  output: string;
  failed: boolean;
}

const call = (tool: string, input: object): Reply => ({ calls: [{ tool, input }] });

/** The next reply, from nothing but the request. */
export function decide({ prompt, toolChoice, tools }: LanguageModelV4CallOptions): Reply {
  const heard = prompt
    .flatMap((message) => (message.role === 'user' ? message.content : []))
    .map((part) => (part.type === 'text' ? part.text : ''))
    .join('\n');
  const exchanges = exchangesIn(prompt);
  const mustReport = toolChoice?.type === 'none' || !tools?.length;
  return heard.includes(DEMO_TASK)
    ? lead(heard, exchanges, mustReport)
    : explore(heard, exchanges, mustReport);
}

function exchangesIn(prompt: LanguageModelV4Prompt): Exchange[] {
  const paths = new Map<string, string | undefined>();
  const exchanges: Exchange[] = [];
  for (const { content } of prompt) {
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-call') paths.set(part.toolCallId, (part.input as { path?: string }).path);
      if (part.type !== 'tool-result') continue;
      const { toolName: tool, toolCallId, output } = part;
      const text = 'value' in output && typeof output.value === 'string' ? output.value : '';
      exchanges.push({
        tool,
        path: paths.get(toolCallId),
        output: text,
        failed: output.type.startsWith('error'),
      });
    }
  }
  return exchanges;
}

function filesIn(exchanges: Exchange[]): string[] | undefined {
  const listing = exchanges.find(({ tool }) => tool === 'glob');
  return listing?.output.split('\n').filter((line) => /\.\w+$/.test(line) && !listing.failed);
}

function lead(heard: string, exchanges: Exchange[], mustReport: boolean): Reply {
  const files = filesIn(exchanges);
  const spawns = exchanges.filter(({ tool }) => tool === 'spawn_subagent');
  if (!mustReport && !files) return call('glob', { pattern: SOURCES });
  if (!mustReport && spawns.length === 0)
    return files?.length ? delegate(files) : { text: 'There is no source code here.' };

  const results = [...heard.matchAll(/<subagent_result ([^>]*)>/g)].map(([, attributes = '']) => {
    const value = (name: string) => new RegExp(`\\b${name}="?([^"\\s]+)`).exec(attributes)?.[1];
    return `- ${value('id')?.split('/').at(-1)}: ${value('status')} (${value('stop_reason')})`;
  });
  const started = spawns.filter(({ failed }) => !failed).length;
  if (results.length < started && !mustReport)
    return { text: `${results.length} of ${started} explorers have reported.` };
  const refusals = spawns.filter(({ failed }) => failed).map(({ output }) => `- Not started: ${output}`);
  return { text: [`${results.length} explorers reported:`, ...results, ...refusals].join('\n') };
}

/** One explorer for each of a few small folders, and one for everything. */
function delegate(files: string[]): Reply {
  const folders = [...Map.groupBy(files, posix.dirname)]
    .filter(([folder, inside]) => folder !== '.' && inside.length <= SMALL_FOLDER)
    .sort(
      ([a, inA], [b, inB]) =>
        Number(b.startsWith('src')) - Number(a.startsWith('src')) || inB.length - inA.length,
    )
    .slice(0, FOLDERS);
  const spawn = (task: string, rest?: object) => ({
    tool: 'spawn_subagent',
    input: { subagent_type: 'explorer', task, mode: 'background', ...rest },
  });
  const source = files.some((file) => file.startsWith('src/')) ? 'src/' : '';
  return {
    calls: [
      ...folders.map(([folder]) => spawn(`Read \`${folder}/*\``)),
      spawn(`Read \`${source}**\`, on a budget that is too small`, { token_budget: TOO_LITTLE }),
    ],
  };
}

function explore(heard: string, exchanges: Exchange[], mustReport: boolean): Reply {
  const pattern = /Read `([^`]+)`/.exec(heard)?.[1] ?? '**';
  const files = filesIn(exchanges);
  const reads = exchanges.filter(({ tool }) => tool === 'read_file');
  if (!mustReport) {
    if (!files) return call('glob', { pattern: pattern.replace(/\*\*$/, '**/*').replace(/\*$/, SOURCES) });
    const next = files[reads.length];
    if (next) return call('read_file', { path: next, limit: LINES });
  }
  // A report turn that cannot afford the whole context gets a digest, in which the calls are only text.
  const found = files
    ? reads.map(summarise)
    : [...heard.matchAll(/"path":\s*"([^"]+)"/g)].map(([, path]) => `- ${path}`);
  const extent = `${found.length}${files ? ` of ${files.length}` : ''} files in ${pattern}`;
  return {
    text: [mustReport ? `I was stopped early, after ${extent}.` : `I read ${extent}.`, ...found].join('\n'),
  };
}

function summarise({ path, output, failed }: Exchange): string {
  if (failed) return `- ${path}: could not be read`;
  const lines = /\[Lines \d+-\d+ of (\d+)\./.exec(output)?.[1] ?? output.trimEnd().split('\n').length;
  const names = [...output.matchAll(/^(?:export )?(?:async )?(?:function|class|def|func|fn) (\w+)/gm)].map(
    ([, name]) => name,
  );
  return `- ${path}: ${lines} lines${names.length > 0 ? `; defines ${names.slice(0, 3).join(', ')}` : ''}`;
}
