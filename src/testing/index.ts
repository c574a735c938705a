export {
  createTestEnvironment,
  type RunOptions,
  type TestEnvironment,
  type TestEnvironmentOptions,
} from './environment.ts';
export { callTool, spawn, together } from './script.ts';
export type { Script, ScriptedCall, ScriptedReply, ScriptedStep, SpawnOptions } from './script.ts';
export { scriptedModel, type ScriptedModel } from './scripted-model.ts';
