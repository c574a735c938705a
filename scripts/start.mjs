// `npm start` runs the demo, `npm start -- "task"` runs a task, and `npm start -- COMMAND` any other command.
import { parseArgs } from 'node:util';
import { isCommand } from '../dist/cli/arguments.js';
import { FLAGS } from '../dist/cli/flags.js';

const { values, positionals } = parseArgs({ options: FLAGS, allowPositionals: true, strict: false });
if (!isCommand(positionals[0]) && !values.help) {
  const namesWork = positionals.length > 0 || values.model || values.config || values.thread;
  process.argv.splice(2, 0, namesWork ? 'run' : 'demo');
}
await import('../dist/cli/main.js');
