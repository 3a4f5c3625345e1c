import { asObject, asString } from './json';

/** The system's name for a failure, such as `ENOENT`. */
export const errorCode = (error: unknown): string | undefined => asString(asObject(error).code);

export const errorMessage = (error: unknown): string => asString(asObject(error).message) ?? String(error);

export const isMissing = (error: unknown): boolean =>
  ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(errorCode(error) ?? '');

/** For `.catch`: a missing file is an answer, any other failure is still one. */
export function ifMissing<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (isMissing(error)) return fallback;
    throw error;
  };
}

/** Only these prove that nobody listens. A paused process gives EAGAIN, and is still there. */
export const isNobodyListening = (error: unknown): boolean =>
  errorCode(error) === 'ECONNREFUSED' || errorCode(error) === 'ENOENT';

/** Another server has the store, so the request must go there: it gets no answer from this one. */
export class NotOwnerError extends Error {
  constructor() {
    super('this server no longer owns the store');
  }
}
