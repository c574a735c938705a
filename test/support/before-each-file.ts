import { vi } from 'vitest';
import { logs } from './logs.mjs';

// Files share a process, to keep its packages warm. Each still gets its own helpers, environment and log.
vi.resetModules();
vi.unstubAllEnvs();
logs.length = 0;
