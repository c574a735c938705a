import { builtInAgents } from './built-in.ts';
import { invalidConfig } from './checking.ts';
import type { AgentDefinition, Config } from './definitions.ts';
import { chooseModel } from './models.ts';

export interface Declared {
  agent: AgentDefinition;
  /** Its place in the config, or its file, for errors. */
  where: string;
}

/** All agents by name. The config's override Markdown ones, and both override built-in ones. */
export function buildRoster(config: Config, markdown: Declared[]): Map<string, AgentDefinition> {
  const configured = (config.agents ?? []).map((agent, index) => ({
    agent,
    where: `config.agents[${index}] ("${agent.name}")`,
  }));
  const declared = new Map([...byName(markdown), ...byName(configured)]);
  const agents = new Map<string, AgentDefinition>(Object.entries(builtInAgents));
  for (const [name, { agent }] of declared) agents.set(name, agent);
  if (!declared.has('lead')) agents.set('lead', { ...builtInAgents.lead, subagents: ['*'] });

  const names = [...agents.keys()];
  for (const [name, agent] of agents) {
    if (!agent.subagents?.includes('*')) continue;
    const others = names.filter((other) => other !== name && other !== 'lead');
    agents.set(name, {
      ...agent,
      subagents: [...new Set(agent.subagents.flatMap((n) => (n === '*' ? others : n)))],
    });
  }

  if (config.model !== undefined) chooseModel(config, undefined, 'config.model');
  for (const [name, { agent, where }] of declared) {
    chooseModel(config, agent.model, where);
    for (const child of agents.get(name)?.subagents ?? []) {
      if (!agents.has(child)) {
        throw invalidConfig(
          where,
          `subagents has the unknown agent "${child}". The agents are ${names.join(', ')}.`,
        );
      }
      if (!declared.has(child)) chooseModel(config, undefined, `${where}: its built-in sub-agent "${child}"`);
    }
  }
  return agents;
}

function byName(list: Declared[]): Map<string, Declared> {
  const found = new Map<string, Declared>();
  for (const entry of list) {
    const first = found.get(entry.agent.name);
    if (first)
      throw invalidConfig(entry.where, `duplicate name: ${first.where} is also "${entry.agent.name}".`);
    found.set(entry.agent.name, entry);
  }
  return found;
}
