import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import type { Binding } from '../../protocol/runner';
import { linkToRunner, type Link } from '../bridge/inside';
import type { Handing } from '../bridge/messages';
import { contentText, inputText } from '../content';
import { endingOf, isTurnOver } from './events';

// Runs inside Pi or OMP, as an extension.

interface Context {
  hasUI: boolean;
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
  isIdle(): boolean;
  abort(): unknown;
}

interface Pi {
  on(name: string, handler: (event: JsonObject, context: Context) => unknown): void;
  sendUserMessage(content: unknown, options?: { deliverAs: 'steer' | 'followUp' }): unknown;
}

const conversationOf = ({ sessionManager }: Context): Binding => ({
  id: sessionManager.getSessionId(),
  path: sessionManager.getSessionFile() ?? null,
});

export default function bridge(pi: Pi): void {
  const isOmp = process.env.VELA_AGENT === 'omp';
  let link: Link | undefined;
  let latest: Context | undefined;
  let answer: JsonObject = {};
  // A subagent has no interface, and is not the conversation.
  const on: Pi['on'] = (name, handler) =>
    pi.on(name, (event, context) => void (context.hasUI && handler(event, (latest = context))));

  function hand({ text, images, steer }: Handing): void {
    const pictures = images.map(({ mediaType, data }) => ({ type: 'image', mimeType: mediaType, data }));
    // Without `deliverAs` a busy Pi drops the message. With it, an idle OMP holds it back, or tells the model that it outranks all else.
    const options = isOmp && latest?.isIdle() ? undefined : ({ deliverAs: steer ? 'steer' : 'followUp' } as const);
    pi.sendUserMessage(images.length === 0 ? text : [{ type: 'text', text }, ...pictures], options);
  }

  for (const name of ['session_start', 'session_switch', 'session_branch'])
    on(name, (_, context) => {
      link ??= linkToRunner({
        hand,
        interrupt: () => latest?.abort(),
      });
      link?.send({ event: 'ready', agentPid: process.pid, conversation: conversationOf(context) });
    });
  // Before each call of the model. What is added here is not kept in the conversation.
  pi.on('context', ({ messages }, { hasUI }) => {
    const text = hasUI && link?.takeReminder();
    if (!text) return undefined;
    return {
      messages: [...asObjects(messages), { role: 'user', content: [{ type: 'text', text }], timestamp: Date.now() }],
    };
  });
  on('agent_start', () => link?.send({ event: 'began' }));
  on('message_end', (event, context) => {
    const message = asObject(event.message);
    if (message.role === 'assistant') answer = message;
    if (message.role === 'user')
      link?.send({ event: 'prompted', text: contentText(message.content), conversation: conversationOf(context) });
  });
  for (const type of ['agent_end', 'agent_settled'])
    on(type, (event) => {
      if (!isTurnOver(isOmp, { ...event, type })) return;
      link?.send({ event: 'ended', ...endingOf(answer, event) });
      answer = {};
    });

  on('ui_prompt_start', ({ kind, title }) =>
    link?.send({
      event: 'asks',
      id: 'prompt',
      kind: kind === 'confirm' ? 'permission' : 'question',
      text: asString(title),
    }),
  );
  on('ui_prompt_end', () => link?.send({ event: 'answered', id: 'prompt' }));
  on('tool_approval_requested', ({ toolCallId, toolName }) =>
    link?.send({ event: 'asks', id: String(toolCallId), kind: 'permission', text: asString(toolName) }),
  );
  on(
    'tool_execution_start',
    ({ toolCallId, toolName, args }) =>
      toolName === 'ask' &&
      link?.send({ event: 'asks', id: String(toolCallId), kind: 'question', text: inputText(args) }),
  );
  for (const name of ['tool_approval_resolved', 'tool_execution_end'])
    on(name, ({ toolCallId }) => link?.send({ event: 'answered', id: String(toolCallId) }));
}
