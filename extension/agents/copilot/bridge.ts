import { joinSession } from '@github/copilot-sdk/extension';
import { asObject, asString } from '../../platform/json';
import { linkToRunner } from '../bridge/inside';

// Runs beside Copilot, as an extension of our plugin. Copilot starts it anew for each conversation.

const session = await joinSession({});
// After /new, a person may have begun a turn before we were started.
const { processing } = await session.rpc.metadata.isProcessing();
const conversation = { id: session.sessionId, path: null };
let outcome: { ending: 'finished' | 'interrupted' | 'failed'; text: string } = { ending: 'finished', text: '' };

const link = linkToRunner({
  hand: ({ text, images, steer }) =>
    session.send({
      prompt: text,
      mode: steer ? 'immediate' : 'enqueue',
      attachments: images.map(({ mediaType, data }) => ({ type: 'blob', mimeType: mediaType, data })),
    }),
  interrupt: () => session.abort(),
});

session.on((event) => {
  const { type, agentId, data } = asObject(event);
  const { content, source, statusCode = '', message, aborted } = asObject(data);
  // That a dialog has opened is told only to hooks.
  if (/^(permission|user_input|elicitation|exit_plan_mode)\.completed$/.test(String(type)))
    link?.send({ event: 'answered' });
  if (agentId) return;
  if (type === 'user.message' && (source ?? 'user') === 'user')
    link?.send({ event: 'prompted', text: asString(content) ?? '', conversation });
  if (type === 'assistant.turn_start') link?.send({ event: 'began' });
  if (type === 'assistant.message') outcome = { ending: 'finished', text: asString(content) ?? '' };
  if (type === 'session.error') outcome = { ending: 'failed', text: `${String(statusCode)} ${String(message)}`.trim() };
  if (type === 'abort' || aborted === true) outcome = { ending: 'interrupted', text: '' };
  if (type !== 'assistant.idle' && type !== 'session.idle') return;
  link?.send({ event: 'ended', ...outcome });
  outcome = { ending: 'finished', text: '' };
});
link?.send({ event: 'ready', agentPid: process.ppid, conversation });
if (processing) link?.send({ event: 'began' });
