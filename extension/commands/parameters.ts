import * as z from 'zod/mini';

/** An operand (`<session>`, `[words...]`) or an option (`--last <n>`), in commander's notation. */
export interface Parameter<T> {
  syntax: string;
  help: string;
  schema: z.ZodMiniType<T>;
}

export type Parameters = Record<string, Parameter<unknown>>;
export type Input<P extends Parameters> = { [Name in keyof P]: P[Name] extends Parameter<infer T> ? T : never };

export const parameter = <T>(syntax: string, help: string, schema: z.ZodMiniType<T>): Parameter<T> => ({
  syntax,
  help,
  schema,
});

export const flag = (syntax: string, help: string): Parameter<boolean> =>
  parameter(syntax, help, z._default(z.boolean(), false));

export const required = (syntax: string, help: string): Parameter<string> => parameter(syntax, help, z.string());

export const optional = (syntax: string, help: string): Parameter<string | undefined> =>
  parameter(syntax, help, z.optional(z.string().check(z.minLength(1, 'must not be empty'))));

export const list = (syntax: string, help: string): Parameter<string[]> => parameter(syntax, help, z.array(z.string()));

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodMiniType<number> {
  const error =
    max === Number.MAX_SAFE_INTEGER
      ? `must be a whole number, ${min} or more`
      : `must be a whole number from ${min} to ${max}`;
  return z.pipe(z.coerce.number({ error }), z.int({ error }).check(z.minimum(min, error), z.maximum(max, error)));
}

export const SESSION_HELP = 'an id, its first 8 characters or more, a name, a unique part of one, or @parent';

export const session = required('<session>', SESSION_HELP);
