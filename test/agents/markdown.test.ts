import { join } from 'node:path';
import { MockLanguageModelV4 } from 'ai/test';
import { expect, test } from 'vitest';
import { workspaceTools } from '../../src/index.ts';
import { folder, load, SAVED_AS, scope, toolsOf } from './fixtures.ts';

const CLEAN = `---
name: reviewer
description: Reviews code, naïvely.
tools:
  - Read
  - Grep
maxTurns: 9
---

Review the change.

---
tools: not front matter
`;

const loadFile = (content: string | Uint8Array, config = {}) =>
  load({ agentsDir: folder({ 'reviewer.md': content }), ...config });
const withLines = (lines: string, config = {}) =>
  loadFile(`---\nname: reviewer\n${lines}\n---\nReview.`, config);

test.each(Object.entries({ 'nothing odd': (text: string) => text, ...SAVED_AS }))(
  'a file with %s loads as written',
  async (_name, save) => {
    const catalog = await loadFile(save(CLEAN));
    expect(catalog.agent('reviewer')).toMatchObject({
      description: 'Reviews code, naïvely.',
      instructions: 'Review the change.\n\n---\ntools: not front matter',
      maxSteps: 9,
    });
    expect((await toolsOf(catalog, 'reviewer')).names).toEqual(['read_file', 'grep']);
    expect(catalog.agent('lead').subagents).toContain('reviewer');
    expect(catalog.warnings).toEqual([]);
  },
);

const EXAMPLES = 'Use it. Examples:\n\n<example>\nContext: a diff\nuser: "Look"\nuser: "Again"\n</example>';

test.each([
  ['Use when: a #1 bug bites', 'Use when: a #1 bug bites'],
  ['"Quoted: \\"so\\""', 'Quoted: "so"'],
  ['"Fast" reviews', '"Fast" reviews'],
  ['>\n  Folded\n  tools: text', 'Folded tools: text'],
  [EXAMPLES, EXAMPLES],
])('the description %j is read, and so are the tools after it', async (written, description) => {
  const catalog = await withLines(`description: ${written}\ntools: Read`);
  expect(catalog.agent('reviewer').description).toBe(description);
  expect((await toolsOf(catalog, 'reviewer')).names).toEqual(['read_file']);
});

test.each([
  ['tools: Read, Bash,', ['read_file', 'shell']],
  ['tools: [Read, "Bash"] # two', ['read_file', 'shell']],
  ['tools: [\n  Read,\n  Bash\n]', ['read_file', 'shell']],
  ['tools:\n- Read\n# - Write\n- Bash', ['read_file', 'shell']],
  ['tools:Read Bash', ['read_file', 'shell']],
  ['tools:', []],
  ['tools: []', []],
  ['color: red', Object.keys(workspaceTools)],
  ['tools: *', Object.keys(workspaceTools)],
  ['disallowedTools: Write, Edit, Bash', ['read_file', 'list_files', 'glob', 'grep']],
  ['tools: Read, Write\ndisallowedTools: [Write, WebFetch]', ['read_file']],
])('%j gives the tools %j', async (lines, names) => {
  const catalog = await withLines(lines);
  expect((await toolsOf(catalog, 'reviewer')).names).toEqual(names);
  expect(catalog.agent('reviewer').subagents).toEqual([]);
});

test.each([
  ['tools: Agent(explorer, planner), Read', ['explorer', 'planner']],
  ['tools: [Agent(explorer, planner)]', ['explorer', 'planner']],
  ['tools: Task', ['general', 'explorer', 'planner', 'coder']],
  ['tools: Task\ndisallowedTools: Agent', []],
])('%j may spawn %j', async (lines, names) => {
  expect((await withLines(lines)).agent('reviewer').subagents).toEqual(names);
});

test.each([
  ['tools: Bash(git diff:*)', 3, 'cannot be enforced'],
  ['disallowedTools: Read(./.env)', 3, 'cannot be enforced'],
  ['disallowedTools: Wirte', 3, 'unknown tool "Wirte"'],
  ['tools: Agent\ndisallowedTools: Agent(coder)', 4, 'cannot be excluded'],
  ['permissionMode: plan', 3, 'cannot be enforced'],
  ['hooks:\n  PreToolUse: []', 3, 'cannot be enforced'],
  ['isolation: worktree', 3, 'cannot be enforced'],
  ['allowed-tools: Read', 3, 'looks like a restriction'],
  ['description: Reviews.\nTools: Read', 4, 'looks like a restriction'],
  ['description: Reviews.\n  tools: Read', 4, 'looks like a restriction'],
  ['description: Reviews.\ndisallowed_tools: Bash', 4, 'looks like a restriction'],
  ['tools: Read\ntools: Bash', 4, 'set twice'],
  ['tools: [Read', 3, 'not valid YAML'],
  ['tools:\n  Read: true', 3, 'expected names of tools'],
  ['tools Read', 3, 'expected `key: value`'],
  ['maxTurns: many', 3, 'expected number'],
  ['model: gpt-9', 3, '"gpt-9" is not in'],
])('%j fails at line %i', async (lines, line, cause) => {
  const error = await withLines(lines).catch((error) => error);
  expect(error.code).toBe('invalid_config');
  expect(error.message).toContain(`reviewer.md:${line}: `);
  expect(error.message).toContain(cause);
});

test.each([
  ['', 'reviewer.md:1: an agent file starts with'],
  ['---\nname: a\n', 'reviewer.md:1: the front matter has no closing'],
  [Buffer.from(CLEAN, 'latin1'), 'reviewer.md:3: this is not UTF-8'],
])('a file that is no agent is an error, not skipped (%#)', async (content, message) => {
  await expect(loadFile(content)).rejects.toThrow(message);
});

test('what is left out is named in a warning', async () => {
  const { warnings } = await withLines('tools: WebFetch, mcp__jira\nskills: [a]\nmodel: sonnet');
  expect(warnings.join('\n')).toMatch(
    /:4: skills.*\n.*:5: .*"sonnet".*\n.*:3: .*WebFetch.*\n.*mcp__jira__\*/,
  );
});

test('an alias is looked up in models, and inherit means the default', async () => {
  const models = { haiku: new MockLanguageModelV4({ modelId: 'small' }) };
  const idOf = async (alias: string) => {
    const catalog = await withLines(`model: ${alias}`, { models });
    return (await catalog.model(catalog.agent('reviewer'), scope)).modelId;
  };
  expect([await idOf('haiku'), await idOf('inherit')]).toEqual(['small', 'default']);
  await expect(idOf('opus')).rejects.toThrow('"opus" is not in');
});

test('subfolders are read, a config overrides a file, and two files may not share a name', async () => {
  const agentsDir = folder({
    'team/coder.MD': '---\n---\nMine.',
    'r.md': CLEAN,
    'README.md': '# Hi',
    '._r.md': '\0',
  });
  const catalog = await load({ agentsDir, agents: [{ name: 'reviewer', instructions: 'Config.' }] });
  expect(['coder', 'reviewer'].map((name) => catalog.agent(name).instructions)).toEqual(['Mine.', 'Config.']);
  await expect(load({ agentsDir: folder({ 'a.md': CLEAN, 'b.md': CLEAN }) })).rejects.toThrow(/b\.md.*a\.md/);
  await expect(load({ agentsDir: join(agentsDir, 'none') })).rejects.toThrow(
    'config.agentsDir: cannot be read',
  );
});
