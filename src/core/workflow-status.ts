/** Whether a workflow with this status, as Temporal names it, may still do something: in this execution or the next. */
export function goesOn({ name }: { name: string }): boolean {
  return name === 'RUNNING' || name === 'PAUSED' || name === 'CONTINUED_AS_NEW';
}
