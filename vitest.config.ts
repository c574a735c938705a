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
    // The tests often wait on the server, so even a small machine runs three files at once.
    maxWorkers: 3,
    // The built package runs as users get it, not through Vite.
    server: { deps: { external: [/\/dist\//, /logs\.mjs$/] } },
  },
});
