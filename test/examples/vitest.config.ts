import { defineConfig } from 'vitest/config';

// Apart from `npm test`, as these need Chromium and Docker Compose. Each starts a Temporal server of its own.
export default defineConfig({
  test: {
    include: ['test/examples/*.example.ts'],
    testTimeout: 300_000,
    hookTimeout: 120_000,
    fileParallelism: false,
    expect: { poll: { timeout: 60_000 } },
    server: { deps: { external: [/\/dist\//] } },
  },
});
