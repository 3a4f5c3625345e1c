import type * as Schemas from './schemas';

/** Building them takes as long as the rest of activation, and none is needed until the server answers. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
export const loadSchemas = (): typeof Schemas => require('./schemas') as typeof Schemas;
