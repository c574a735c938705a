// Builds dist/. With --if-changed, does nothing when dist/ was built from the same sources.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const require = createRequire(import.meta.url);
// Temporal's bundler uses deprecated parts of Node.
process.noDeprecation ||= true;
const STAMP = 'dist/.sources';

function hashSources() {
  const sources = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join('src', name))
    .sort();
  const hash = createHash('sha256');
  for (const file of [...sources, 'package-lock.json', 'tsconfig.json', 'scripts/build.mjs']) {
    if (existsSync(file)) hash.update(file).update(readFileSync(file));
  }
  return hash.digest('hex');
}

function compile() {
  const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin/tsc');
  // .ci/run checks the types. Standard output stays clean for `npm pack` and `npm start -- --json`.
  execFileSync(process.execPath, [tsc, '--noCheck'], { stdio: ['ignore', 2, 2] });
  chmodSync('dist/cli/main.js', 0o755);
}

/** In a user's own bundle every workflow evaluates its modules afresh, so they become one file with only the code that is used. */
async function flattenWorkflows() {
  const { build } = await import('esbuild');
  await build({
    entryPoints: ['src/workflows/index.ts'],
    outfile: 'dist/workflows/index.js',
    bundle: true,
    format: 'esm',
    target: 'es2023',
    keepNames: true,
    external: ['@temporalio/*'],
    logLevel: 'warning',
  });
}

/** A bundle runs only on the SDK version that made it, so the file's name says which. */
async function bundleWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { version } = require('@temporalio/worker/package.json');
  const workflowsPath = resolve('dist/workflows/index.js');
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    // All workflows share one copy, which takes a quarter of the memory. So no module there may hold an agent's state.
    preloadModules: [resolve('dist/workflows/short-stacks.js'), workflowsPath],
    logger: new DefaultLogger('WARN'),
  });
  writeFileSync(`dist/workflow-bundle-${version}.js`, code);
}

const sources = hashSources();
const current = existsSync(STAMP) && readFileSync(STAMP, 'utf8') === sources;
if (!(current && process.argv.includes('--if-changed'))) {
  rmSync('dist', { recursive: true, force: true });
  compile();
  await flattenWorkflows();
  await bundleWorkflows();
  writeFileSync(STAMP, sources);
}
