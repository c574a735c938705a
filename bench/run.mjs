// `npm run bench` runs every section; `npm run bench -- peer latency` runs those named.
import { cpus } from 'node:os';

const SECTIONS = {
  budget: ['./budget.mjs', 'run'],
  peer: ['./peer.mjs', 'run'],
  stock: ['./peer.mjs', 'runStock'],
  actions: ['./actions.mjs', 'run'],
  latency: ['./latency.mjs', 'run'],
  wide: ['./scale.mjs', 'runWide'],
  idle: ['./scale.mjs', 'runIdle'],
  long: ['./scale.mjs', 'runLong'],
  client: ['./interfaces.mjs', 'runClient'],
  command: ['./interfaces.mjs', 'runCommand'],
  batch: ['./batch.mjs', 'run'],
  workspace: ['./workspace.mjs', 'run'],
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
const unknown = names.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) {
  console.error(`There is no section "${unknown}". The sections are ${Object.keys(SECTIONS).join(', ')}.`);
  process.exit(1);
}

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
for (const name of names) {
  const [file, entry] = SECTIONS[name];
  console.log(`\n== ${name}`);
  await (await import(file))[entry]();
}
