import { Context } from '@temporalio/activity';

/** A cancellation arrives only in a heartbeat's answer, and Temporal Cloud bills each one: as few as stop in 2 s. */
const INTERVAL = 1_500;

export interface Heartbeats {
  beat(): void;
  stop(): void;
}

export function startHeartbeats(details: () => unknown = () => undefined): Heartbeats {
  const context = Context.current();
  const beat = (): void => {
    context.heartbeat(details());
    timer.refresh();
  };
  const timer = setInterval(beat, Math.min(INTERVAL, (context.info.heartbeatTimeoutMs || Infinity) / 3));
  return { beat, stop: () => clearInterval(timer) };
}
