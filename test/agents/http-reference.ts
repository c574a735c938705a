import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createReference } from '@modelcontextprotocol/server-everything/dist/server/index.js';

/** The reference server, over HTTP on loopback. */
export async function httpReference(onCleanup: (cleanup: () => void) => void) {
  const state = { sessions: new Map(), keys: new Set(), refuse: false };
  const server = createServer(async (request, response) => {
    const { authorization = '', 'mcp-session-id': id } = request.headers;
    if (state.refuse) return response.writeHead(401).end(`Bad token ${authorization.split(' ')[1]}`);
    state.keys.add(authorization);
    let transport = state.sessions.get(id);
    if (id && !transport) return response.writeHead(404).end();
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void state.sessions.set(id, transport),
        onsessionclosed: (id) => void state.sessions.delete(id),
      });
      await createReference().server.connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}/mcp` });
}
