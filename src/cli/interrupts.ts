const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A terminal, npm and a launcher can each pass on the same key press. */
const ECHO_WINDOW = 500;

/** Calls `handler` on the first signal, and exits at once on a second. Returns a function that stops listening. */
export function onInterrupt(handler: () => void): () => void {
  let first: number | undefined;
  const listener = () => {
    if (first === undefined) {
      first = Date.now();
      handler();
    } else if (Date.now() - first > ECHO_WINDOW) {
      process.exit(1);
    }
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  return () => SIGNALS.forEach((signal) => process.off(signal, listener));
}
