import { tool } from 'ai';
import { MockLanguageModelV3, MockLanguageModelV4 } from 'ai/test';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { DEFAULT_LIMITS, localWorkspace, workspaceTools } from '../../src/index.ts';
import { folder, load, model, scope, toolsOf } from './fixtures.ts';

const inputSchema = z.object({ n: z.number() });
const plain = { description: 'A tool.', inputSchema, execute: () => 'done' };
const agent = (changes = {}) => ({ name: 'a', instructions: 'Work.', ...changes });
const withAgent = (changes = {}) => ({ agents: [agent(changes)] });

describe('a config is refused, with the place and the cause, for', () => {
  test.each([
    ['an unknown key', { agent: [] }, /config: unknown key "agent"\. The keys are model, agents/],
    ["an agent's unknown key", withAgent({ tool: {} }), /agents\[0\]: unknown key "tool"/],
    ['a bad name', withAgent({ name: 'a/b' }), /agents\[0\]\.name: a name is/],
    ['a duplicate name', { agents: [agent(), agent()] }, /agents\[1\].*duplicate.*agents\[0\]/],
    ['an unknown sub-agent', withAgent({ subagents: ['nobody'] }), /unknown agent "nobody".*explorer/],
    ['a tool with no execute', withAgent({ tools: { t: { inputSchema } } }), /tools\.t\.execute: .*needs/],
    [
      "a provider's tool",
      withAgent({ tools: { t: { ...plain, type: 'provider' } } }),
      /tools\.t: a provider/,
    ],
    ['a misspelt approval', withAgent({ tools: { t: { ...plain, aproval: true } } }), /"aproval"/],
    ["a runtime tool's name", withAgent({ tools: { read_result: plain } }), /read_result: the runtime/],
    ['a dot in a tool name', withAgent({ tools: { 'a.b': plain } }), /"a\.b"\]: providers take/],
    ['a negative budget', withAgent({ budget: -1 }), /budget: Too small/],
    ['a budget in two units', withAgent({ budget: { usd: 1, tokens: 1 } }), /budget: unknown key "tokens"/],
    ['a bad duration', withAgent({ timeLimit: 'soon' }), /timeLimit: expected milliseconds/],
    ['a message limit over 1 MiB', { limits: { maxMessageBytes: 2 ** 20 + 1 } }, /maxMessageBytes: .*1 MiB/],
    ['a short heartbeat', { limits: { heartbeatTimeout: '1s' } }, /heartbeatTimeout: .*2000 ms/],
    ['half a price', { prices: { m: { input: 1 } } }, /prices\.m\.output/],
    ['no model', { model: undefined, ...withAgent() }, /agents\[0\] \("a"\): no model/],
    ['a model named nowhere', { model: 'openai/gpt-5' }, /config\.model: .*"openai\/gpt-5" is not in/],
    ['a provider in place of a model', { model: {} }, /config\.model: expected an AI SDK language model/],
    [
      'a built-in child with no model',
      { model: undefined, ...withAgent({ model, subagents: ['coder'] }) },
      /"coder": no model/,
    ],
    ['a missing workspace', { workspace: '/no/such/folder' }, /\/no\/such\/folder is not a folder/],
    ['a policy for no tool', { toolPolicy: { Bash: { approval: true } } }, /no tool is named "Bash"/],
    ['a server with no command', withAgent({ mcpServers: { s: {} } }), /mcpServers\.s\.command/],
    ['a pattern for no server', withAgent({ mcpTools: ['mcp__s__*'] }), /mcp__s__\* names no MCP server/],
  ])('%s', async (_name, config, message) => {
    await expect(load(config)).rejects.toMatchObject({
      code: 'invalid_config',
      message: expect.stringMatching(message),
    });
  });
});

test('limits are merged with the defaults, in milliseconds', async () => {
  const { limits } = await load({
    limits: { drawTimeout: '3s', maxDepth: undefined, weights: { output: 5 } },
  });
  expect(limits).toEqual({
    ...DEFAULT_LIMITS,
    drawTimeout: 3_000,
    weights: { ...DEFAULT_LIMITS.weights, output: 5 },
  });
});

test('the built-in lead may spawn every other agent, and a config overrides a built-in one', async () => {
  const catalog = await load({ agents: [agent(), agent({ name: 'coder' })] });
  expect(catalog.agent('lead').subagents).toEqual(['general', 'explorer', 'planner', 'coder', 'a']);
  expect((await toolsOf(catalog, 'coder')).names).toEqual([]);
  expect(() => catalog.agent('b')).toThrow(expect.objectContaining({ code: 'unknown_agent' }));
});

test('of the built-in agents only the coder can write, and its shell asks first', async () => {
  const catalog = await load();
  for (const name of ['lead', 'general', 'explorer', 'planner']) {
    const { tools } = await toolsOf(catalog, name);
    expect([...tools.values()].map(({ effect }) => effect)).toEqual(['read', 'read', 'read', 'read']);
  }
  const { names, tools } = await toolsOf(catalog, 'coder');
  expect(names).toEqual(Object.keys(workspaceTools));
  expect(tools.get('shell')).toMatchObject({ effect: 'write', approval: true, usesWorkspace: true });
});

test('a model is chosen by name for each thread, and an older one is adapted', async () => {
  const catalog = await load({
    models: {
      old: new MockLanguageModelV3({ modelId: 'old' }),
      new: () => new MockLanguageModelV4({ modelId: 'new' }),
    },
    ...withAgent({ model: ({ context }) => context.plan }),
  });
  const choose = (plan: string) => catalog.model(catalog.agent('a'), { ...scope, context: { plan } });
  const old = await choose('old');
  expect([old.modelId, old.specificationVersion]).toEqual(['old', 'v4']);
  expect((await choose('new')).modelId).toBe('new');
  await expect(choose('constructor')).rejects.toThrow(/"constructor" is not in/);
});

test('a plain AI SDK tool writes, asks as it says, and gives its last value through toModelOutput', async () => {
  const t = tool({
    inputSchema,
    needsApproval: ({ n }) => n > 1,
    async *execute({ n }, { toolCallId }) {
      yield 'early';
      yield `${n} ${toolCallId}`;
    },
    toModelOutput: ({ input, output }) => ({ type: input.n ? 'text' : 'error-text', value: `<${output}>` }),
  });
  const { tools, call } = await toolsOf(await load(withAgent({ tools: { t } })), 'a');
  const { effect, approval } = tools.get('t');
  expect([effect, await approval({ n: 1 }, scope), await approval({ n: 2 }, scope)]).toEqual([
    'write',
    false,
    true,
  ]);
  expect(await call('t', { n: 7 })).toBe('<7 key>');
  await expect(call('t', { n: 0 })).rejects.toThrow('<0 key>');
});

test('the most exact rule of toolPolicy wins, field by field', async () => {
  const toolPolicy = {
    shell: { approval: false },
    '*_file': { timeout: 2 },
    '*': { approval: true, timeout: 1 },
  };
  const { tools } = await toolsOf(await load({ toolPolicy }), 'coder');
  expect(tools.get('shell')).toMatchObject({ approval: false, timeout: 1 });
  expect(tools.get('edit_file')).toMatchObject({ approval: true, timeout: 2 });
});

test('each thread can have its own folder, or a workspace of another kind', async () => {
  const [a, b] = [folder({ f: 'A' }), folder({ f: 'B' })];
  const places = { a, b: localWorkspace(b, { id: 'volume' }), broken: { id: 'x' } };
  const catalog = await load({ workspace: ({ context }) => places[context.tenant] });
  const read = async (tenant: string) =>
    (await toolsOf(catalog, 'lead', { tenant })).call('read_file', { path: 'f' });
  expect([await read('a'), await read('b')]).toEqual(['A', 'B']);
  await expect(read('broken')).rejects.toThrow('config.workspace().read: expected a function');
  expect(places.b.id).toBe('volume');
  expect(localWorkspace(`${a}/.`).id).toBe(localWorkspace(a).id);
  expect(localWorkspace(a).id).not.toBe(localWorkspace(b).id);
});
