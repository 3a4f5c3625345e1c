import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { checkSize, type Letter } from '../mailbox/mailbox';
import type { Receipt, Reply } from '../mailbox/receipts';
import { oneLine, plainText } from '../platform/plainText';
import * as errors from '../protocol/errors';
import { MAX_TELL_BYTES } from '../protocol/mail';
import { CONFIRMATION_WAIT_MS } from '../sessions/confirmations';
import { checkMayWake } from '../sessions/limits';
import type { SessionRecord } from '../sessions/sessions';
import { awaitReply, replyTimeout } from './awaitReply';
import { command, Need, type Context } from './command';
import { flag, list, parameter, session } from './parameters';
import { requesterEnvironment } from './requester';

const PREVIEW_LENGTH = 300;
const MessageId = z.string().check(z.regex(/^msg-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, 'must be msg- and a UUID'));

type Told = { messageId: string } & Receipt & Partial<Reply>;

/** The same for every retry of one command, so that a change of server cannot double the message. */
function messageIdOf({ caller, request }: Context): string {
  const hex = createHash('sha256').update(`${caller.id} ${request.id}`).digest('hex');
  return `msg-${hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5')}`;
}

function checkRecipient(to: SessionRecord, { host: { catalogue }, caller }: Context): void {
  const name = catalogue.nameOf(to);
  if (to.id === caller.id) throw errors.cannotTell(name, 'that is this session');
  if (to.agent === null) throw errors.cannotTell(name, 'it is a plain shell, and we never type into a terminal');
  if (to.deletedAt !== null) throw errors.inTrash(name);
  if (to.archivedAt !== null)
    throw errors.cannotTell(name, 'it is archived. Bring it back with "vela sessions restore"');
}

async function deliver(letter: Letter, context: Context): Promise<void> {
  const { host, caller } = context;
  const { launcher, sessions, settings, runners, mailbox, catalogue } = host;
  if (!letter.to.host && caller.agent) checkMayWake(sessions, settings.current);
  const live = await launcher.open(letter.to, await requesterEnvironment(context), {});
  const name = catalogue.nameOf(letter.to);
  if (live.id !== letter.to.id) throw errors.cannotTell(name, `its conversation is open as the session ${live.id}`);
  if (letter.steer && live.host?.kind === 'runner' && runners.snapshotOf(live.host)?.canSteer === false)
    throw errors.cannotTell(name, 'it cannot be steered ("vela doctor" says why). Leave out --steer');
  mailbox.post(letter);
}

/** Another tree's agent may have permissions that a sandboxed caller lacks. */
async function deliverIfAllowed(letter: Letter, context: Context): Promise<void> {
  const { host, caller, request, abort, sandboxed } = context;
  const rootOf = ({ id }: SessionRecord): string | undefined => host.sessions.lineage(id).at(-1)?.id;
  if (!sandboxed || rootOf(caller) === rootOf(letter.to)) return deliver(letter, context);
  const preview = oneLine(letter.text, PREVIEW_LENGTH);
  const [sender, recipient] = [caller, letter.to].map((each) => host.catalogue.nameOf(each));
  const allowedId = await host.confirmations.run({
    caller,
    question: {
      kind: 'confirm',
      question: `“${sender}” wants to tell “${recipient}”: “${preview}”`,
      action: 'Send',
      fullText: preview === letter.text ? undefined : letter.text,
    },
    subject: [letter.to.id, letter.text, letter.steer],
    deadline: request.startedAt + CONFIRMATION_WAIT_MS,
    abort,
    action: () => deliver(letter, context).then(() => letter.id),
  });
  if (!allowedId) throw errors.needsPerson('message a session outside its own tree');
  // A command that is run again rejoins the question of the first, and so its message.
  letter.id = allowedId;
}

export const vtell = command({
  name: 'vtell',
  summary: 'Send a message to another session, exactly once. The receipt is about delivery, not about work done.',
  parameters: {
    session,
    message: list('[message...]', `at most ${MAX_TELL_BYTES} bytes; read from stdin if left out`),
    steer: flag('--steer', 'join the turn that is running instead of waiting for its end'),
    wait: flag('--wait', 'wait for the answer to this message, and print it'),
    timeout: replyTimeout,
    messageId: parameter(
      '--message-id <msg-UUID>',
      'the same id and text are never delivered twice',
      z.optional(MessageId),
    ),
  },
  examples: [
    'vtell review "The tests pass now; look again"',
    'vtell @parent --steer "Stop: the schema has changed"',
    'git diff | vtell review --wait --timeout 900',
  ],

  async run(input, context): Promise<Told> {
    const { host, caller, request, abort } = context;
    const { mailbox, receipts } = host;
    if (input.timeout !== undefined && !input.wait) throw errors.usage('--timeout goes with --wait.');
    const to = host.catalogue.resolve(input.session, caller, 'deleted last');
    const text = input.message.length > 0 && input.message.join() !== '-' ? input.message.join(' ') : request.stdin;
    if (text === undefined) throw new Need({ type: 'need-stdin' });
    checkSize(text, [], MAX_TELL_BYTES);
    const id = input.messageId?.toLowerCase() ?? messageIdOf(context);
    const letter = { id, to, from: caller, text, images: [], steer: input.steer, isAwaited: input.wait };
    const isStored = mailbox.has(letter);
    if (!isStored) checkRecipient(to, context);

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
