import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { asObject, parseJson, type JsonObject } from '../../platform/json';
import { readLines } from '../../platform/lines';
import { Signal } from '../../platform/signal';
import type { Launch } from '../../protocol/runner';
import type { AcpConnection } from '../acp/connection';
import { connectAcp } from '../acp/protocol';
import type { Grants } from '../agent';

const SILENCE_MS = 3000;
const MAX_SILENCES = 40;

/**
 * ACP with Grok's leader, through Grok's own client. A busy leader at times misreads a message and hangs up.
 * The client then connects again and replays the conversation, but leaves it to us to repeat what was lost.
 */
export class LeaderClient {
  readonly reconnected = new Signal<void>();
  private readonly acp: AcpConnection;

  constructor(
    { command: [program, ...leading], cwd, env }: Launch,
    grants: Grants,
    onNotification: (method: string, params: JsonObject) => void,
    onEnd: () => void,
  ) {
    const args = [...leading, 'agent', '--leader', '--leader-socket', grants.socket, 'stdio'];
    const child = spawn(program, args, { cwd, env, stdio: ['pipe', 'pipe', 'ignore'] });
    child.on('error', onEnd).on('close', onEnd);
    child.stdin.on('error', () => undefined); // `close` follows
    this.acp = connectAcp(grants, {
      write: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
      onNotification: (method, params) =>
        method === 'x.ai/leader_reconnected' ? this.reconnected.emit() : onNotification(method, params),
      // Dialogs are for the person at the interface.
      onRequest: () => new Promise(() => undefined),
    });
    readLines(child.stdout, (line) => this.acp.take(asObject(parseJson(line))));
  }

  initialize(): Promise<JsonObject> {
    return this.persistently(() => this.acp.initialize());
  }

  /** A request that changes nothing. */
  query(method: string): Promise<JsonObject> {
    return this.persistently(() => this.acp.request(method, {}));
  }

  /** `isLost` is for a request that is answered long after it has taken effect. */
  request(method: string, params: JsonObject, isLost?: () => Promise<boolean>): Promise<JsonObject> {
    return this.untilAnswered(() => this.acp.request(method, params), isLost);
  }

  notify(method: string, params: JsonObject): void {
    void this.acp.notify(method, params);
  }

  /** While the leader starts, a request at times gets no answer though nobody has hung up. */
  private async persistently(ask: () => Promise<JsonObject>): Promise<JsonObject> {
    const asked: Promise<JsonObject>[] = [];
    while (asked.length < MAX_SILENCES) {
      asked.push(this.untilAnswered(ask));
      const answer = await Promise.race([...asked, sleep(SILENCE_MS)]);
      if (answer) return answer;
    }
    throw new Error("Grok Build's leader does not answer");
  }

  private untilAnswered(ask: () => Promise<JsonObject>, isLost = () => Promise.resolve(true)): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      const send = (): void =>
        void ask()
          .finally(() => repeating.dispose())
          .then(resolve, reject);
      const repeating = this.reconnected.subscribe(() => void isLost().then((lost) => lost && send(), reject));
      send();
    });
  }
}
