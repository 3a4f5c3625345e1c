import type { Environment } from '../platform/environment';
import { loginEnvironment } from '../platform/loginEnvironment';
import { launchFailed } from '../protocol/errors';
import { errorMessage } from '../platform/failures';
import type { Runners } from './runners';
import type { Sessions } from './sessions';

/** Environments for agents that start while their requester is not asking. None is ever stored. */
export class Requesters {
  private readonly remembered = new Map<string, Environment>();

  constructor(
    private readonly sessions: Sessions,
    private readonly runners: Runners,
  ) {
    sessions.changed.subscribe(({ before, after }) => after || this.remembered.delete(before?.id ?? ''));
  }

  remember(sessionId: string, env: Environment): void {
    this.remembered.set(sessionId, env);
  }

  /** That of the session or its nearest ancestor that we still know, else a fresh login environment. */
  async environmentOf(sessionId: string | null): Promise<Environment> {
    for (const { id, host } of this.sessions.lineage(sessionId)) {
      const isRunning = host?.kind === 'runner' && host.pid !== null;
      const env =
        this.remembered.get(id) ?? (isRunning && (await this.runners.environmentOf(host).catch(() => undefined)));
      if (env) return env;
    }
    return loginEnvironment().catch((error: unknown) => Promise.reject(launchFailed('The agent', errorMessage(error))));
  }
}
