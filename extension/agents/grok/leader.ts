import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '../../platform/failures';
import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { wholeText, type Delivery } from '../../protocol/mail';
import type { Launch } from '../../protocol/runner';
import { promptOf, type Quirks } from '../acp/protocol';
import type { Grants, Route } from '../agent';
import { contentText } from '../content';
import type { Turns } from '../turns';
import { LeaderClient } from './leaderClient';

const FIRST_RETRY_MS = 30;
const LAST_RETRY_MS = 1000;
const REFUSAL_MS = 2000;
/** A conversation is listed before its set-up has ended, and a load is followed by a burst of news. */
const SETTLE_MS = 300;
const INTERJECT = { method: '_x.ai/interject', field: 'text' };

export const QUIRKS: Quirks = {
  steer: INTERJECT,
  fork: {
    method: '_x.ai/session/fork',
    field: 'newSessionId',
    params: (sourceSessionId, cwd) => ({ sourceSessionId, sourceCwd: cwd, newCwd: cwd }),
  },
  // Or else most of a long prompt is left out.
  promptMeta: { verbatim: true },
  questions: '_x.ai/ask_user_question',
  takesAsArguments: true,
};

async function retry(attempt: () => boolean | Promise<boolean>): Promise<void> {
  for (let delayMs = FIRST_RETRY_MS; !(await attempt()); delayMs = Math.min(delayMs * 1.2, LAST_RETRY_MS))
    await sleep(delayMs);
}

function againIfSuperseded(error: unknown): false {
  if (/superseded/.test(errorMessage(error))) return false;
  throw error;
}

/** A second client of the process that runs Grok's turns. It hears all that the interface does, and answers no dialog. */
export class LeaderRoute implements Route {
  readonly canSteer = true;
  private client: LeaderClient | undefined;
  private isLoaded = false;
  private isInterrupted = false;
  private reply = '';
  /** A prompt that the leader has not echoed yet. */
  private unheard: Delivery | undefined;

  constructor(
    private readonly launch: Launch,
    private readonly grants: Grants,
    private readonly turns: Turns,
    private sessionId: string,
  ) {}

  /** The interface starts the leader, perhaps only after a dialog. */
  async join(): Promise<void> {
    const { launch, grants, turns } = this;
    await retry(() => existsSync(grants.socket));
    const client = new LeaderClient(
      launch,
      grants,
      (method, params) => this.take(method, params),
      () => turns.lost(),
    );
    client.reconnected.subscribe(() => void this.catchUp().catch(() => turns.lost()));
    await client.initialize();
    this.client = client;
    // A load that came before the interface's own would start the conversation a second time.
    const isResident = async (): Promise<boolean> => (await this.listed())?.resident === true;
    await retry(isResident);
    await sleep(SETTLE_MS);
    await retry(async () => (await isResident()) && this.load().then(() => true, againIfSuperseded));
    await sleep(SETTLE_MS);
    // Given as options, the interface of a leader would save these as the user's defaults.
    for (const [configId, value] of Object.entries({ model: launch.model, reasoning_effort: launch.effort }))
      if (value !== null)
        await client.request('session/set_config_option', { sessionId: this.sessionId, configId, value });
    turns.ready({ id: this.sessionId, path: null });
  }

  async hand(delivery: Delivery): Promise<void> {
    const { client, sessionId } = this;
    if (!client) throw new Error("Grok Build's leader does not answer");
    if (delivery.steer && this.turns.isWorking && delivery.images.length === 0)
      await client.request(INTERJECT.method, { sessionId, [INTERJECT.field]: wholeText(delivery) });
    else await this.prompt(delivery);
  }

  interrupt(): void {
    this.isInterrupted = true;
    this.client?.notify('session/cancel', { sessionId: this.sessionId });
  }

  /** Only a refusal comes at once. The answer comes with the end of the turn, of which we hear anyway. */
  private async prompt(delivery: Delivery): Promise<void> {
    this.unheard = delivery;
    // One that is neither in the replayed conversation nor in a running turn has not arrived.
    const isUnheard = (): boolean => this.unheard === delivery;
    const isLost = async (): Promise<boolean> =>
      isUnheard() && (await this.listed())?.activity === 'idle' && isUnheard();
    const asked = this.client?.request('session/prompt', promptOf(this.sessionId, delivery, QUIRKS), isLost);
    await Promise.race([asked?.finally(() => isUnheard() && (this.unheard = undefined)), sleep(REFUSAL_MS)]);
  }

  private async listed(): Promise<JsonObject | undefined> {
    const { sessions } = asObject(asObject(await this.client?.query('_x.ai/sessions/list')).result);
    return asObjects(sessions).find(({ sessionId }) => sessionId === this.sessionId);
  }

  /** While the client was away, an interrupt of ours or the end of the turn may have gone unheard. */
  private async catchUp(): Promise<void> {
    if (!this.turns.isWorking) return;
    if (this.isInterrupted) this.interrupt();
    this.takeActivity((await this.listed()) ?? {});
  }

  /** What comes before the answer is history. */
  private async load(): Promise<void> {
    this.isLoaded = false;
    await this.client?.request('session/load', { sessionId: this.sessionId, cwd: this.launch.cwd, mcpServers: [] });
    this.isLoaded = true;
  }

  private take(method: string, params: JsonObject): void {
    const { turns } = this;
    if (method === '_x.ai/sessions/changed')
      return asObjects(params.upserted).forEach((each) => this.takeActivity(each));
    if (params.sessionId !== this.sessionId || !this.isLoaded) return;
    const { sessionUpdate: kind, content, tool_call_id: call, kind: dialog } = asObject(params.update);
    const prompt =
      method === '_x.ai/session/interjection'
        ? asString(params.text)
        : kind === 'user_message_chunk'
          ? contentText([content])
          : undefined;
    const isReplay = asObject(params._meta).isReplay === true;
    const isOurs = prompt !== undefined && this.unheard && prompt.includes(wholeText(this.unheard).trim());
    if (isReplay && !isOurs) return;
    if (prompt !== undefined) [this.unheard, this.isInterrupted] = [undefined, false];
    if (prompt !== undefined || kind === 'tool_call') this.reply = '';
    if (prompt !== undefined) turns.prompted(prompt);
    if (kind === 'agent_message_chunk') this.reply += contentText([content]);
    if (kind === 'pending_interaction') turns.asks(String(call), dialog === 'permission' ? dialog : 'question');
    if (kind === 'interaction_resolved') turns.answered(String(call));
    if (method !== '_x.ai/session/prompt_complete') return;
    if (params.stopReason === 'cancelled') turns.ended('interrupted');
    else if (params.stopReason === 'end_turn') turns.ended('finished', this.reply);
    else turns.ended('failed', asString(params.agentResult) ?? String(params.stopReason).replaceAll('_', ' '));
  }

  /** After `/new` or `/resume`, the first that we hear of the other conversation is that it works. */
  private takeActivity({ sessionId, activity }: JsonObject): void {
    const { turns } = this;
    const ending = this.isInterrupted ? 'interrupted' : 'finished';
    if (sessionId === this.sessionId) return activity === 'idle' ? turns.ended(ending, this.reply) : undefined;
    if (activity !== 'working' || turns.isWorking || !this.isLoaded) return;
    [this.sessionId, this.isInterrupted] = [String(sessionId), false];
    turns.prompted('', { id: this.sessionId, path: null });
    this.load().catch(() => turns.lost());
  }
}
