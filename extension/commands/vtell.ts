import * as z from 'zod/mini';
import { checkSize, type Letter } from '../mailbox/mailbox';
import type { Receipt, Reply } from '../mailbox/receipts';
import type { Environment } from '../platform/environment';
import { plainText } from '../platform/plainText';
import * as errors from '../protocol/errors';
import { MAX_TELL_BYTES } from '../protocol/mail';
import { checkMayWake } from '../sessions/limits';
import type { SessionRecord } from '../sessions/sessions';
import { askPerson } from './askPerson';
import { awaitReply, replyTimeout } from './awaitReply';
import { command, type Context } from './command';
import type { Host } from './host';
import { messageId, messageIdOf, round, textOf } from './messageParameters';
import { flag, list, parameter, SESSION_HELP } from './parameters';
import { report } from './report';
import { requesterEnvironment } from './requester';

const NO_ROUTE = 'its terminal has no safe way in, and we never type into one. Move it to the chat view';

type Told = { messageId: string } & Receipt & Partial<Reply>;

function checkRecipient(to: SessionRecord, from: SessionRecord, { catalogue }: Host): void {
  const name = catalogue.nameOf(to);
  if (to.id === from.id) throw errors.cannotTell(name, 'that is this session');
  if (to.agent === null) throw errors.cannotTell(name, 'it is a plain shell, and we never type into a terminal');
  if (to.deletedAt !== null) throw errors.inTrash(name);
  if (to.archivedAt !== null)
    throw errors.cannotTell(name, 'it is archived. Bring it back with "vela sessions restore"');
}

async function deliver(letter: Letter, env: Environment, host: Host): Promise<void> {
  const { launcher, sessions, settings, runners, mailbox, catalogue } = host;
  if (!letter.to.host && !(await launcher.canBeTold(letter.to, env)))
    throw errors.cannotTell(catalogue.nameOf(letter.to), NO_ROUTE);
  if (!letter.to.host && letter.from?.agent) checkMayWake(sessions, settings.current);
  const live = await launcher.open(letter.to, env, {});
  const name = catalogue.nameOf(letter.to);
  if (live.id !== letter.to.id) throw errors.cannotTell(name, `its conversation is open as the session ${live.id}`);
  const snapshot = live.host?.kind === 'runner' ? runners.snapshotOf(live.host) : undefined;
  if (snapshot?.isUnreachable) throw errors.cannotTell(name, NO_ROUTE);
  if (letter.steer && snapshot?.canSteer === false)
    throw errors.cannotTell(name, 'it cannot be steered in this view. Leave out --steer');
  mailbox.post(letter);
}

/** Sends the messages that a person allows on a card, whether or not their command still waits. */
export function deliverApproved(host: Host): void {
  host.approvals.handle('tell', {
    async accept({ callerId, subject: { messageId: id, to, text, steer, isAwaited } }) {
      const letter = {
        id,
        to: host.catalogue.resolve(to),
        from: host.catalogue.resolve(callerId ?? ''),
        text,
        images: [],
        steer,
        isAwaited,
      };
      checkRecipient(letter.to, letter.from, host);
      await deliver(letter, await host.requesters.environmentOf(callerId), host);
      return id;
    },
  });
}

/** Another tree's agent may have permissions that a sandboxed caller lacks. */
async function deliverIfAllowed(letter: Letter, context: Context): Promise<void> {
  const { host, caller, sandboxed } = context;
  const { id, to, text, steer, isAwaited = false } = letter;
  const rootOf = (session: SessionRecord): string | undefined => host.sessions.lineage(session.id).at(-1)?.id;
  if (!sandboxed || rootOf(caller) === rootOf(to)) return deliver(letter, await requesterEnvironment(context), host);
  const subject = {
    kind: 'tell',
    messageId: id,
    to: to.id,
    toName: host.catalogue.nameOf(to),
    text,
    steer,
    isAwaited,
  } as const;
  const allowedId = await askPerson(subject, [to.id, text, steer], context);
  if (!allowedId) throw errors.needsPerson('message a session outside its own tree');
  // A command that is run again rejoins the card of the first, and so its message.
  letter.id = allowedId;
}

export const vtell = command({
  name: 'vtell',
  summary: 'Send a message to another session, exactly once. The receipt is about delivery, not about work done.',
  parameters: {
    session: parameter('[session]', SESSION_HELP, z.optional(z.string())),
    message: list('[message...]', `at most ${MAX_TELL_BYTES} bytes; read from stdin if left out`),
    steer: flag('--steer', 'join the turn that is running instead of waiting for its end'),
    wait: flag('--wait', 'wait for the answer to this message, and print it'),
    timeout: replyTimeout,
    messageId,
    report: flag('--report', "as a workflow's executor, report to your planner; the session may be left out"),
    round,
  },
  examples: [
    'vtell review "The tests pass now; look again"',
    'vtell @parent --steer "Stop: the schema has changed"',
    'git diff | vtell review --wait --timeout 900',
    'vtell --report --round 1 "CSV export is in src/csv.ts, and its 12 tests pass"',
  ],
  isBrief: ({ wait }) => !wait,

  async run(input, context): Promise<Told> {
    const { host, caller, abort } = context;
    const { mailbox, receipts } = host;
    const id = messageIdOf(input.messageId, context);
    if (input.timeout !== undefined && !input.wait) throw errors.usage('--timeout goes with --wait.');
    if (input.report && (input.wait || input.steer)) throw errors.usage('a report takes neither --wait nor --steer.');
    if (input.report)
      return {
        messageId: id,
        ...(await report([input.session ?? [], input.message].flat(), input.round, id, context)),
      };
    if (input.round !== undefined) throw errors.usage('--round goes with --report.');
    if (input.session === undefined) throw errors.usage('name the session to tell. See "vtell --help".');
    const to = host.catalogue.resolve(input.session, caller, 'deleted last');
    const text = textOf(input.message, context);
    checkSize(text, [], MAX_TELL_BYTES);
    const letter = { id, to, from: caller, text, images: [], steer: input.steer, isAwaited: input.wait };
    const isStored = mailbox.has(letter);
    if (!isStored) checkRecipient(to, caller, host);

    async function tell(): Promise<Told> {
      if (!isStored || input.messageId) context.announce(id);
      if (!isStored) await deliverIfAllowed(letter, context);
      const answer = input.wait ? await awaitReply(letter.id, to, input.timeout, context) : {};
      const settled = input.wait ? AbortSignal.abort() : abort;
      return { messageId: letter.id, ...(await receipts.receipt(letter.id, to, settled)), ...answer };
    }
    return input.wait ? receipts.asWaiter(caller, to, tell) : tell();
  },

  text: ({ receipt, reason, reply }, _input, style) =>
    [style('bold', receipt) + (reason ? `: ${reason}` : ''), reply && plainText(reply)].filter(Boolean).join('\n\n'),
});
