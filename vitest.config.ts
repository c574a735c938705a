import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,mts,js,mjs}'],
    globalSetup: ['test/support/global-setup.ts'],
    setupFiles: ['test/support/before-each-file.ts'],
    isolate: false,
    // Tests wait on conditions. These only end one that hangs.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // The tests mostly wait on the server, so even a small machine runs two files at once.
    maxWorkers: 2,
    // The built package runs as users get it, not through Vite.
    server: { deps: { external: [/\/dist\//, /logs\.mjs$/] } },
  },
});
