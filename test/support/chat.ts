import { randomUUID } from 'node:crypto';
import { linkToRunner } from '../../extension/protocol/runnerLink';
import { until } from './until';
import type { World } from './world';

/** A chat as a view has it, without the page. */
export async function followChat(world: World, session) {
  const view = { from: undefined, items: new Map(), state: undefined };
  const link = await linkToRunner(
    world.paths,
    (await world.call('sessions.peek', { session })).socket,
    ({ event }: any) => {
      if (event?.type === 'reset') Object.assign(view, { from: event.from, items: new Map() });
      for (const item of event?.items ?? (event?.item ? [event.item] : [])) view.items.set(item.id, item);
      if (event?.type === 'append') view.items.get(event.id).text += event.text;
      view.state = event?.state ?? view.state;
    },
  );
  world.onClose(() => link.close());
  link.send({ type: 'follow' });
  await until('the chat to open', () => view.state?.model.options.length > 0 || view.items.size > 0);
  const act = (action) => link.send({ type: 'act', action });
  const card = () => until('a card', () => view.state.cards[0]);
  return {
    view,
    act,
    card,
    close: () => link.close(),
    send: (text, { steer = false, images = [], id = `msg-${randomUUID()}` } = {}) =>
      world
        .call('mail.send', { id, origin: { cwd: world.project, env: world.env }, session, text, images, steer })
        .then(() => id),
    /** Waits for an item with these values; a pattern may stand for a text. */
    item: (wanted) =>
      until('an item', () => {
        const fits = (item) =>
          Object.entries(wanted).every(([key, value]) =>
            value instanceof RegExp ? value.test(item[key]) : JSON.stringify(item[key]) === JSON.stringify(value),
          );
        const items = [...view.items.values()];
        return items.findLast(fits) ?? Promise.reject(new Error(JSON.stringify(items)));
      }),
    async answer(choice, rest = {}) {
      const asked = await card();
      act({ type: 'answer', answer: { card: asked.id, choice, ...rest } });
      await until('the card to go', () => !view.state.cards.some(({ id }) => id === asked.id));
      return asked;
    },
  };
}
