import { setTimeout as sleep } from 'node:timers/promises';
import { asObject, asObjects, asString, asStrings, parseJson, type JsonObject } from '../../platform/json';
import { linkToRunner } from '../bridge/inside';
import type { Handing } from '../bridge/messages';
import { contentText } from '../content';

// Runs inside OpenCode, as a plugin. It takes every export of this file for one.

const COPY_POLL_MS = 100;

type Call = (options: JsonObject) => Promise<{ data?: unknown; error?: unknown }>;

interface Client {
  session: Record<'get' | 'create' | 'messages' | 'promptAsync' | 'abort', Call>;
  tui: { publish: Call };
}

async function dataOf(answer: ReturnType<Call>): Promise<unknown> {
  const { data, error } = await answer;
  if (error) throw new Error(asString(asObject(asObject(error).data).message) ?? JSON.stringify(error));
  return data;
}

/** Adds to the user's configuration in memory. Through its variable, our lists would replace theirs. */
function grant(config: JsonObject, { skills, userOnly, mcp, approvedTools }: JsonObject): void {
  const own = asObject(config.skills);
  config.skills = { ...own, paths: [...asStrings(own.paths), skills] };
  const rules = (value: unknown): JsonObject => (typeof value === 'string' ? { '*': value } : asObject(value));
  const permission = rules(config.permission);
  const hidden = Object.fromEntries(asStrings(userOnly).map((name) => [name, 'deny']));
  // The last rule that fits counts, and an MCP tool is allowed unless one says otherwise.
  const tools =
    permission['*'] === 'deny'
      ? []
      : [['vela_*', 'ask'], ...asStrings(approvedTools).map((name) => [`vela_${name}`, 'allow'])];
  config.permission = {
    ...permission,
    skill: { ...rules(permission.skill), ...hidden },
    ...(Object.fromEntries(tools) as JsonObject),
  };
  if (mcp) config.mcp = { ...asObject(config.mcp), vela: mcp };
}

export default function bridge({ client }: { client: Client }): Promise<JsonObject> {
  const given = asObject(parseJson(process.env.VELA_OPENCODE ?? ''));
  const isChild = new Map<unknown, boolean>();
  const userMessages = new Set<unknown>();
  let sessionId = given.fork ? undefined : asString(given.resume);
  /** The agent, model and variant of the last prompt. Left out, they would fall back to the defaults, also out of plan mode. */
  let choices: JsonObject | undefined;
  let outcome: { ending: 'finished' | 'interrupted' | 'failed'; text: string } = { ending: 'finished', text: '' };
  /** A session of our making, which the interface is to show. */
  let unshown: string | undefined;

  const show = (): unknown =>
    unshown && client.tui.publish({ body: { type: 'tui.session.select', properties: { sessionID: unshown } } });

  async function lastChoices(id: string): Promise<JsonObject> {
    const messages = asObjects(await dataOf(client.session.messages({ path: { id }, query: { limit: 50 } })));
    const { agent, model, variant } =
      messages.map(({ info }) => asObject(info)).findLast(({ role }) => role === 'user') ?? {};
    return { agent, model, variant: variant ?? asObject(model).variant };
  }

  async function hand({ text, images }: Handing): Promise<void> {
    if (sessionId === undefined)
      unshown = sessionId = String(asObject(await dataOf(client.session.create({ body: {} }))).id);
    choices ??= { ...(await lastChoices(sessionId)), ...asObject(given.choices) };
    const files = images.map(({ mediaType, data }) => ({
      type: 'file',
      mime: mediaType,
      url: `data:${mediaType};base64,${data}`,
    }));
    await dataOf(
      client.session.promptAsync({
        path: { id: sessionId },
        body: { ...choices, parts: [{ type: 'text', text }, ...files] },
      }),
    );
    await show();
  }

  const link = linkToRunner({ hand, interrupt: () => sessionId && client.session.abort({ path: { id: sessionId } }) });
  // A fork is ready once the interface has made it.
  if (!given.fork) link?.send({ event: 'ready', agentPid: process.pid });

  /** A fork is announced before its messages have been copied into it. */
  async function awaitCopy(id: string): Promise<void> {
    const countOf = async (each: unknown): Promise<number> =>
      asObjects(await dataOf(client.session.messages({ path: { id: each } }))).length;
    for (const whole = await countOf(given.resume); (await countOf(id)) < whole;) await sleep(COPY_POLL_MS);
    link?.send({ event: 'ready', agentPid: process.pid, conversation: { id, path: null } });
  }

  async function takeMessage({ sessionID: id }: JsonObject, { message, parts }: JsonObject): Promise<void> {
    if (!isChild.has(id))
      isChild.set(id, Boolean(asObject(await dataOf(client.session.get({ path: { id } }))).parentID));
    if (isChild.get(id)) return;
    const { id: messageId, agent, model, variant } = asObject(message);
    sessionId = String(id);
    choices = { agent, model, variant: variant ?? asObject(model).variant };
    outcome = { ending: 'finished', text: '' };
    userMessages.add(messageId);
    link?.send({ event: 'prompted', text: contentText(parts), conversation: { id: sessionId, path: null } });
  }

  /** Before each call of the model. What is added here is not kept in the conversation. */
  function remind({ messages }: JsonObject): void {
    const { info } = asObjects(messages).findLast((each) => asObject(each.info).role === 'user') ?? {};
    const text = asObject(info).sessionID === sessionId && link?.takeReminder();
    if (text && Array.isArray(messages)) messages.push({ info, parts: [{ type: 'text', text, synthetic: true }] });
  }

  function takeEvent({ type, properties }: JsonObject): void {
    const { id, requestID, sessionID, status, error, part, permission, patterns, questions } = asObject(properties);
    const { type: partType, text, messageID, sessionID: partOf } = asObject(part);
    if (type === 'session.created' && given.fork && sessionId === undefined) {
      sessionId = String(sessionID);
      awaitCopy(sessionId).catch(() => undefined); // its state then stays unknown
    }
    // A subagent's dialog holds up the turn too.
    if (type === 'permission.asked')
      link?.send({
        event: 'asks',
        id: String(id),
        kind: 'permission',
        text: [permission, ...asStrings(patterns)].join(' '),
      });
    if (type === 'question.asked')
      link?.send({
        event: 'asks',
        id: String(id),
        kind: 'question',
        text: asString(asObjects(questions)[0]?.question),
      });
    if (/^(permission|question)\.(replied|rejected)$/.test(String(type)))
      link?.send({ event: 'answered', id: String(requestID) });
    if ((sessionID ?? partOf) !== sessionId) return;
    if (
      type === 'message.part.updated' &&
      partType === 'text' &&
      !userMessages.has(messageID) &&
      outcome.ending === 'finished'
    )
      outcome.text = asString(text) ?? '';
    if (type === 'session.error') {
      const { name, data } = asObject(error);
      const { statusCode = '', message = name } = asObject(data);
      outcome =
        name === 'MessageAbortedError'
          ? { ending: 'interrupted', text: '' }
          : { ending: 'failed', text: `${String(statusCode)} ${String(message)}`.trim() };
    }
    if (type !== 'session.status') return;
    if (asObject(status).type !== 'idle') return link?.send({ event: 'began' });
    link?.send({ event: 'ended', ...outcome });
    // Once more, in case the interface had not begun to listen.
    void show();
    unshown = undefined;
  }

  return Promise.resolve({
    config: (config: JsonObject) => Promise.resolve(given.skills ? grant(config, given) : undefined),
    'chat.message': (input: JsonObject, output: JsonObject) =>
      link ? takeMessage(input, output).catch(() => undefined) : Promise.resolve(),
    'experimental.chat.messages.transform': (_: unknown, output: JsonObject) => Promise.resolve(remind(output)),
    event: ({ event }: JsonObject) => Promise.resolve(takeEvent(asObject(event))),
  });
}
