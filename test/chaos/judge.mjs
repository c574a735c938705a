// Judges a run from outside: by what the provider was sent and what the tools did.
import { billOf } from '../support/provider.ts';
import { budgetOf, isGreedy, reportOf, threadOf } from './model.mjs';

const repeats = (items) => [...new Set(items.filter((item, index) => items.indexOf(item) !== index))];

/** What one request shows of an agent's context. */
export function sighting(request, path) {
  const calls = new Map(request.messages.flatMap(({ toolCalls = [] }) => toolCalls).map((c) => [c.id, c]));
  const results = request.messages
    .filter((message) => message.role === 'tool')
    .map(({ callId, text }) => ({
      tool: calls.get(callId).name,
      input: JSON.parse(calls.get(callId).arguments),
      text,
    }));
  const started = /^(?:Started |<subagent_result id=")?(\S+~[^\s"]+)/;
  return {
    request,
    path,
    frames: request.results,
    spawns: results
      .filter(({ tool }) => tool === 'spawn_subagent')
      .map(({ input, text }) => ({ path: input.task, id: started.exec(text)?.[1] })),
    payments: results
      .filter(({ tool }) => tool === 'pay')
      .map(({ input, text }) => ({ label: input.label, text })),
  };
}

const uniqueBy = (items, key) => [...new Map(items.map((item) => [item[key], item])).values()];

function judgeResults({ sightings, terminated, parked }, problems) {
  for (const { path, frames } of sightings)
    for (const id of repeats(frames.map((frame) => frame.id))) problems.push(`${path} read ${id} twice`);

  const spawns = uniqueBy(
    sightings.flatMap((seen) => seen.spawns.filter(({ id }) => id).map((s) => ({ ...s, parent: seen.path }))),
    'id',
  );
  for (const path of repeats(spawns.map((spawn) => spawn.path))) problems.push(`${path} was started twice`);

  // An agent that an operator ended reads nothing more, and neither do those below it.
  const isOrphan = (id) => [...terminated].some((dead) => id.startsWith(`${dead}/`));
  const answered = sightings.filter(({ request }) => request.outcome === 'answered');
  const read = Map.groupBy(
    answered.flatMap(({ path, frames }) => frames.map((frame) => ({ ...frame, reader: path }))),
    (frame) => frame.id,
  );
  const endings = {};
  for (const { id, path, parent } of spawns) {
    const frames = read.get(id) ?? [];
    const [frame] = frames;
    const ending = frame?.stopReason ?? (parked.has(id) ? 'parked' : isOrphan(id) ? 'orphaned' : 'lost');
    endings[ending] = (endings[ending] ?? 0) + 1;
    if (ending === 'lost') problems.push(`${parent} never read the result of ${id}`);
    if (!frame) continue;
    if (frames.some(({ reader }) => reader !== parent)) problems.push(`${id} reached another agent`);
    if (frames.some(({ stopReason }) => stopReason !== ending)) problems.push(`${id} gave two results`);
    const due = isGreedy(path) ? 'budget' : 'finished';
    if (ending !== due && !terminated.has(id) && !isOrphan(id))
      problems.push(`${id} ended as ${ending}: ${frame.text}`);
    if (ending === 'finished' && !frame.text.includes(reportOf(path)))
      problems.push(`${id} gave the wrong report`);
  }

  // A child that worked, but that its living parent was never told of, is lost too.
  const known = new Set([...spawns.map((spawn) => spawn.path), ...parked.values()]);
  for (const path of new Set(sightings.map((seen) => seen.path)))
    if (path.split('/').length === 2 && !known.has(path)) problems.push(`nobody was told of ${path}`);
  return endings;
}

function judgeWrites({ sightings, effects }, problems) {
  const paid = effects.filter(({ tool }) => tool === 'pay').map(({ label }) => label);
  for (const label of repeats(paid)) problems.push(`the write ${label} ran twice`);
  const told = uniqueBy(
    sightings.flatMap((seen) => seen.payments),
    'label',
  );
  for (const { label, text } of told) {
    if (text.startsWith('done') && !paid.includes(label)) problems.push(`the write ${label} never ran`);
    if (text.includes('did not run') && paid.includes(label)) problems.push(`the write ${label} did run`);
  }
  const upserts = Map.groupBy(
    effects.filter(({ tool }) => tool === 'upsert'),
    ({ label }) => label,
  );
  for (const [label, tries] of upserts)
    if (new Set(tries.map((each) => each.idempotencyKey)).size > 1) problems.push(`${label} changed its key`);
  return {
    writes: paid.length,
    writesWithOutcomeUnknown: told.filter(({ text }) => text.startsWith('Outcome unknown')).length,
    idempotentCallsRetried: [...upserts.values()].filter((tries) => tries.length > 1).length,
  };
}

function judgeBudgets({ sightings }, problems) {
  let fullest = 0;
  for (const [thread, seen] of Map.groupBy(sightings, ({ path }) => threadOf(path))) {
    const share = billOf(seen.map(({ request }) => request)).weighted / budgetOf(thread);
    if (share > 1) problems.push(`${thread} was billed ${Math.round(share * 100)}% of its budget`);
    fullest = Math.max(fullest, share);
  }
  return `${Math.round(fullest * 100)}%`;
}

/** `parked` maps the ids of results that threads keep unread to their tasks. */
export function judge(evidence) {
  const problems = [];
  const figures = {
    results: judgeResults(evidence, problems),
    ...judgeWrites(evidence, problems),
    fullestBudget: judgeBudgets(evidence, problems),
  };
  return { figures, problems: [...new Set(problems)] };
}
