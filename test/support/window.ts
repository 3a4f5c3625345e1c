import { randomUUID } from 'node:crypto';
import { post } from '../../extension/protocol/post';
import { until } from './until';
import type { World } from './world';

/** A window's end of the protocol, for the rules that need no screen. */
export async function connectWindow(world: World, state = {}, timeoutMs = undefined) {
  const events = [];
  const closing = new AbortController();
  const whole = {
    id: randomUUID(),
    workspace: 'w',
    folders: [],
    focused: false,
    hasLightTheme: false,
    terminals: [],
    tabs: [],
    visible: [],
    ...state,
  };
  post(world.paths, world.paths.serverSocket, '/v1/window', whole, (event) => events.push(event), {
    silenceLimitMs: 0,
    abort: closing.signal,
  }).catch(() => undefined);
  world.onClose(() => closing.abort());
  await until('the window to connect', () => events.length > 0, timeoutMs);
  const requests = () => events.filter(({ type }) => type === 'request');
  let answered = 0;
  const latest = (type) => events.findLast((event) => event.type === type)?.[type] ?? [];
  const card = () => until('a card', () => latest('approvals').find(({ isBusy }) => !isBusy));
  return {
    requests,
    card,
    cards: () => latest('approvals'),
    worktrees: () => latest('worktrees'),
    /** Answers the first card, after `edit` has changed a copy of its subject. Returns the card as it was shown. */
    async answerCard(isAccepted = true, edit = undefined) {
      const shown = await card();
      const subject = structuredClone(shown.subject);
      edit?.(subject);
      const before = events.length;
      await world.call('approvals.answer', { id: shown.id, subject, isAccepted });
      const isSettled = () => !latest('approvals').some(({ id, problem }) => id === shown.id && !problem);
      await until('the card to settle', () => events.length > before && isSettled());
      return shown;
    },
    notices: () => events.filter(({ type }) => type === 'notice').map(({ notice }) => notice),
    update: (changes) => world.call('window.update', { ...whole, ...changes }),
    close: () => closing.abort(),
    async answerNext(answer = { ok: true }) {
      const { id, request } = await until('a request to the window', () => requests()[answered]);
      answered++;
      await world.call('window.answer', { id, answer });
      return request;
    },
  };
}
