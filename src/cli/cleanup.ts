const steps: (() => unknown)[] = [];

/** Runs `step` before the command exits, and before the steps that were given earlier. */
export function atExit(step: () => unknown): void {
  steps.push(step);
}

export async function cleanUp(): Promise<void> {
  const step = steps.pop();
  if (!step) return;
  try {
    await step();
  } finally {
    await cleanUp();
  }
}
