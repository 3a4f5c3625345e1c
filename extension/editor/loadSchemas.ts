import type * as Schemas from './schemas';

let loaded: typeof Schemas | undefined;

/** A bundle of its own: it takes as long to load as all the rest, and is not needed until the server answers. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
export const loadSchemas = (): typeof Schemas => (loaded ??= require('./schemas') as typeof Schemas);
