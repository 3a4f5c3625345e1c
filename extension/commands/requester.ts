import type { Environment } from '../platform/environment';
import { parentStopping } from '../protocol/errors';
import type { SessionRecord } from '../sessions/sessions';
import type { Context } from './command';

/**
 * The environment for an agent that this command starts. A hosted agent's commands carry its own marks and,
 * from a sandbox, whatever it likes; the environment that it was launched with has neither.
 */
export async function requesterEnvironment({ host, caller, request, sandboxed }: Context): Promise<Environment> {
  if (caller.host?.kind === 'runner') return host.runners.environmentOf(caller.host);
  if (sandboxed) throw parentStopping();
  return request.env;
}

/** The same for a `vela` subcommand, which may be run outside any session. */
export const environmentOfAnyone = async (context: Context<SessionRecord | undefined>): Promise<Environment> =>
  context.caller ? requesterEnvironment({ ...context, caller: context.caller }) : context.request.env;
