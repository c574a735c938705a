import { hash } from './hash.ts';
import { MIB } from './limits.ts';
import { jsonBytes, startOf } from './text.ts';

/** Any query's answer: whole if it surely fits a payload, and otherwise one slice of its JSON. */
export type Page<T> = { value: T } | { hash: string; text: string; next?: number };

export interface PageRequest {
  hash: string;
  offset: number;
}

/** Serves one query. It keeps a large answer until its last slice is read, as the state may move on. */
export class Pager {
  private kept: { hash: string; json: string } | undefined;

  page<T>(answer: () => T, request?: PageRequest | null): Page<T> {
    let source = this.kept;
    if (!request || source?.hash !== request.hash) {
      const value = answer();
      const json = JSON.stringify(value);
      if (json.length * 3 <= MIB) return { value };
      source = { hash: hash(json), json };
    }
    const offset = request?.hash === source.hash ? request.offset : 0;
    const text = startOf(source.json.slice(offset), MIB, jsonBytes);
    const next = offset + text.length < source.json.length ? offset + text.length : undefined;
    this.kept = next === undefined ? undefined : source;
    return { hash: source.hash, text, next };
  }
}

/** Reads a whole answer, and starts again if it changed between two pages. */
export async function readPages<T>(read: (request?: PageRequest) => Promise<Page<T>>): Promise<T> {
  let request: PageRequest | undefined;
  let json = '';
  for (;;) {
    const page = await read(request);
    if ('value' in page) return page.value;
    json = page.hash === request?.hash ? json + page.text : page.text;
    if (page.next === undefined) return JSON.parse(json) as T;
    request = { hash: page.hash, offset: page.next };
  }
}
