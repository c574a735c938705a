// What the provider says. An agent's task is its path, such as `job7/2/0`: a child of a child of thread 7.
import { background, call, spawn, together } from '../support/provider.ts';
import { range } from '../support/waiting.ts';

const FAULT_RATE = 0.12;
const FAULTS = {
  500: { error: { status: 500 } },
  429: { error: { status: 429, headers: { 'retry-after-ms': '200' } } },
  cut: { fault: 'cut' },
  end: { fault: 'end' },
  stall: { fault: 'stall' },
  error: { fault: 'error' },
};

export const reportOf = (path) => `Report of ${path}.`;
export const threadOf = (path) => path.split('/')[0];
/** In every fourth thread, the children read until the budget stops them. */
export const isGreedy = (path) => /\d+/.exec(path)[0] % 4 === 3;
export const budgetOf = (path) => (isGreedy(path) ? 150_000 : 3_000_000);

/** An agent's path. The digest that a report turn may be given starts with it too. */
export const pathOf = (request) => /job\d+(\/\d+)*/.exec(request.task)[0];

function answer(request, path, random) {
  const depth = path.split('/').length - 1;
  const report = { text: reportOf(path).split(/(?= )/), pace: 20 };
  if (request.toolChoice === 'none' || request.tools.length === 0) return report;
  const label = `${path}#${request.step}`;
  const ms = Math.floor(random(label, 'ms') * 400);
  if (depth > 0 && isGreedy(path))
    return together(call('read', { tokens: 2_500 }), call('pay', { label, ms }));
  if (request.step === 2) return together(['look', 'upsert', 'pay'].map((tool) => call(tool, { label, ms })));
  if (request.step > 2) return report;

  const delegates = depth === 1 && random(path, 'delegates') < 0.35;
  const children = depth === 0 ? (isGreedy(path) ? 4 : 6) : delegates ? 2 : 0;
  return together(
    call('pay', { label, ms }),
    range(children).map((index) =>
      (random(path, index) < 0.5 ? spawn : background)('worker', `${path}/${index}`),
    ),
  );
}

/** The provider's handler. It counts in `faults` what it does wrong, and gives `observe` each request. */
export function unreliableModel(random, faults, observe) {
  const attempts = new Map();
  return (request) => {
    const path = pathOf(request);
    observe(request, path);
    const key = `${path}#${request.step}`;
    attempts.set(key, (attempts.get(key) ?? 0) + 1);
    const reply = answer(request, path, random);
    const roll = random(key, attempts.get(key)) / FAULT_RATE;
    const [name, fault] = Object.entries(FAULTS)[Math.floor(roll * Object.keys(FAULTS).length)] ?? [];
    if (name) faults[name] = (faults[name] ?? 0) + 1;
    return { ...reply, ...fault };
  };
}
