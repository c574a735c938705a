// Stands for an object store that both the server and the workers reach.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';

const folderOf = (tenant: string) => join('.subagents', 'uploads', tenant);

export async function saveUpload(tenant: string, data: Uint8Array): Promise<string> {
  const ref = randomUUID();
  await mkdir(folderOf(tenant), { recursive: true, mode: 0o700 });
  await writeFile(join(folderOf(tenant), ref), data);
  return ref;
}

export const readUpload = (tenant: string, ref: string) =>
  readFile(join(folderOf(tenant), z.uuid().parse(ref)));
