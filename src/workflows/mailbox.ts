import { defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { signals } from '../core/signals.ts';
import type { Agent } from './agent.ts';
import { takeSignal } from './signal-handlers.ts';

/** Takes signals from the first moment, in order, and holds them until there is an agent to give them to. */
export class Mailbox {
  private agent: Agent | undefined;
  private reacting = false;
  private readonly held: ((agent: Agent) => void)[] = [];

  constructor() {
    const receive = (name: string, payload: unknown): void =>
      this.post((agent) => takeSignal(agent, name, payload));
    // The default handler gets what is already buffered in its order of arrival, which named ones would not.
    setDefaultSignalHandler(receive);
    for (const name of Object.keys(signals))
      setHandler(defineSignal<[unknown]>(name), (payload) => receive(name, payload));
  }

  post(action: (agent: Agent) => void): void {
    const { agent } = this;
    if (!agent) return void this.held.push(action);
    action(agent);
    if (this.reacting) return;
    this.reacting = true;
    // Not at once: unless an update's acceptance is its task's first command, a replay may merge that task
    // with the one before, and give both the later clock.
    void Promise.resolve().then(() => {
      this.reacting = false;
      agent.react();
    });
  }

  open(agent: Agent): void {
    this.agent = agent;
    agent.begin();
    for (const action of this.held.splice(0)) action(agent);
  }
}
