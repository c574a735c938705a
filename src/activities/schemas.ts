import { asSchema, type FlexibleSchema, type Schema } from 'ai';
import { z } from 'zod';
import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';

type Checked = { value: unknown } | { error: string };

interface Compiled {
  json: object;
  check(value: unknown): Promise<Checked>;
}

const compiled = new WeakMap<object, Promise<Compiled>>();

function explain(error: unknown): string {
  const issues = (error as { issues?: unknown }).issues ?? (error as { cause?: unknown }).cause;
  return oneLine(Array.isArray(issues) ? z.prettifyError({ issues }) : messageOf(error), 1_000);
}

/** The AI SDK leaves a bare JSON Schema unchecked. Where zod cannot express one, only its owner can check it. */
function checkerFor(json: object): NonNullable<Schema['validate']> {
  try {
    const checker = z.fromJSONSchema(json as z.core.JSONSchema.JSONSchema);
    return (value) => {
      const { error } = checker.safeParse(value);
      return error ? { success: false, error } : { success: true, value };
    };
  } catch {
    return (value) => ({ success: true, value });
  }
}

async function compile(source: FlexibleSchema): Promise<Compiled> {
  const schema = asSchema(source);
  const json = await schema.jsonSchema;
  const validate = schema.validate ?? checkerFor(json);
  return {
    json,
    async check(value) {
      try {
        const result = await validate(value);
        return result.success ? { value: result.value } : { error: explain(result.error) };
      } catch (error) {
        return { error: explain(error) };
      }
    },
  };
}

export function schemaOf(source: FlexibleSchema): Promise<Compiled> {
  const known = compiled.get(source) ?? compile(source);
  compiled.set(source, known);
  return known;
}
