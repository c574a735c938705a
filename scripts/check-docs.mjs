// Type-checks every ```ts block of the README and docs/ as a module of its own, against the built package.
import { spawnSync } from 'node:child_process';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
// Inside the package, so that the examples can import it by name.
const FOLDER = '.docs-check';
const BLOCK = /^ *```(?:ts|typescript)\b.*\n([^]*?)^ *```/gm;

const examples = globSync(['README.md', 'docs/**/*.md', 'examples/*/README.md']).flatMap((page) => {
  const text = readFileSync(page, 'utf8');
  return [...text.matchAll(BLOCK)].map((match) => ({
    page,
    fenceLine: text.slice(0, match.index).split('\n').length,
    code: match[1],
  }));
});
if (examples.length === 0) throw new Error('Found no examples to check.');
if (!existsSync('dist')) throw new Error('Run `npm run build` first.');

rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(FOLDER);
examples.forEach(({ code }, index) => writeFileSync(join(FOLDER, `${index}.ts`), code));
const compilerOptions = {
  target: 'es2024',
  module: 'nodenext',
  moduleDetection: 'force',
  types: ['node'],
  strict: true,
  skipLibCheck: true,
  noEmit: true,
};
writeFileSync(join(FOLDER, 'tsconfig.json'), JSON.stringify({ compilerOptions }));

const tsc = spawnSync(
  process.execPath,
  ['node_modules/typescript/bin/tsc', '-p', FOLDER, '--pretty', 'false'],
  {
    encoding: 'utf8',
  },
);
rmSync(FOLDER, { recursive: true });
const report = (tsc.stdout + tsc.stderr).replace(
  /^\.docs-check\/(\d+)\.ts\((\d+),\d+\)/gm,
  (_, index, line) => {
    const { page, fenceLine } = examples[index];
    return `${page}:${fenceLine + Number(line)}`;
  },
);
console.log(tsc.status === 0 ? `${examples.length} examples type-check.` : report);
process.exitCode = tsc.status ?? 1;
