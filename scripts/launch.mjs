// Usage: node scripts/launch.mjs SCRIPT [ARGUMENTS]
// Sets up what a fresh clone lacks, builds, and runs the script. It works on Node 20, with nothing installed.
import { spawn, spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, lstatSync, readFileSync } from 'node:fs';
import { constants as os } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const tools = join(root, '.tools');
const windows = process.platform === 'win32';
const toolFolders = windows ? [tools, join(tools, 'bin')] : [join(tools, 'bin')];
process.env.PATH = [...toolFolders, process.env.PATH].join(delimiter);

function fail(message) {
  console.error(message);
  process.exit(1);
}

function find(program, folders = process.env.PATH.split(delimiter)) {
  return folders
    .map((folder) => join(folder, windows ? `${program}.exe` : program))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** Standard output belongs to the script, so set-up writes to standard error. */
function succeeds(command, args, options) {
  return spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options }).status === 0;
}

/** Returns the Node to use. A missing `temporal` is not fatal: Temporal's SDK can download it. */
function installTools() {
  const nodeIsOld = Number.parseInt(process.versions.node) < 22;
  const missing = [
    ...(nodeIsOld && !find('node', toolFolders) ? ['nodejs=24'] : []),
    ...(find('temporal') ? [] : ['temporalio-cli']),
  ];
  const conda = find('micromamba') ?? find('mamba') ?? find('conda');
  if (missing.length > 0 && conda) {
    console.error(`Installing ${missing.join(' and ')} from conda-forge into .tools/`);
    const verb = existsSync(join(tools, 'conda-meta')) ? 'install' : 'create';
    succeeds(conda, [verb, '-qy', '-p', tools, '--override-channels', '-c', 'conda-forge', ...missing]);
  }
  if (!nodeIsOld) return process.execPath;
  return (
    find('node', toolFolders) ??
    fail(
      `This needs Node 22 or later, and found ${process.version}. Install a newer Node, or micromamba, which is then used to fetch one.`,
    )
  );
}

function packagesAreCurrent() {
  const modules = join(root, 'node_modules');
  // `npm ci` would empty the folder that a link points to, which is not this checkout's to change.
  if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  const record = join(modules, '.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = JSON.parse(readFileSync(record, 'utf8')).packages;
  const wanted = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8')).packages;
  return Object.entries(wanted).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

const node = installTools();
if (!packagesAreCurrent()) {
  console.error('Installing npm packages');
  const args = ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
  if (!succeeds('npm', args, { shell: windows })) fail('`npm ci` failed.');
}
if (!succeeds(node, ['scripts/build.mjs', '--if-changed'])) fail('The build failed.');

const script = spawn(node, process.argv.slice(2), { stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => script.kill(signal));
script.on('exit', (code, signal) => process.exit(code ?? 128 + os.signals[signal]));
