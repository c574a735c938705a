import type { FlexibleSchema } from 'ai';

/** As much of a config's type as the client needs, so that it imports no definitions. */
export interface AnyConfig {
  agents?: readonly { name: string }[];
}

type AgentOf<Config extends AnyConfig> = NonNullable<Config['agents']>[number];

export type AgentName<Config extends AnyConfig> =
  AgentOf<Config>['name'] | 'lead' | 'general' | 'explorer' | 'planner' | 'coder';

type OutputOfAgent<Agent> = [Agent] extends [never]
  ? unknown
  : Agent extends { output?: FlexibleSchema<infer Output> }
    ? Output
    : unknown;

export type OutputOf<Config extends AnyConfig, Name> = OutputOfAgent<
  Extract<AgentOf<Config>, { name: Name }>
>;
