// An MCP server with awkward habits. Its arguments are the names of its tools.
import { appendFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const { LOG, HABIT, LABEL = '' } = process.env;
const names = process.argv.slice(2);
const log = (line) => LOG && appendFileSync(LOG, `${line}\n`);
const never = new Promise(() => {});

log(process.pid);
console.log('Starting, on standard output');
if (HABIT === 'stubborn') {
  process.on('SIGTERM', () => {});
  setTimeout(() => process.exit(), 120_000);
}

const server = new Server({ name: 'odd', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
  const index = Number(params?.cursor ?? 0);
  const tools = [{ name: names[index], inputSchema: { type: 'object' } }];
  return HABIT === 'hang'
    ? never
    : { tools, nextCursor: index + 1 < names.length ? String(index + 1) : undefined };
});
server.setRequestHandler(CallToolRequestSchema, ({ params: { name } }, { signal, requestId }) => {
  log(name);
  if (name === 'crash') process.exit(1);
  signal.addEventListener('abort', () => {
    // An answer may cross a cancellation.
    console.log(JSON.stringify({ jsonrpc: '2.0', id: requestId, result: { content: [] } }));
    log('cancelled');
  });
  return name === 'wait'
    ? never
    : { content: [{ type: 'text', text: name === 'pid' ? `${process.pid}` : LABEL + name }] };
});
await server.connect(new StdioServerTransport());
