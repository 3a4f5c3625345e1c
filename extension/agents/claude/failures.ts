import type { Failure } from '../agent';

export const failureKind = (error: unknown): Failure['reason'] =>
  error === 'rate_limit' || error === 'billing_error' ? 'usage-limit' : 'api-error';
