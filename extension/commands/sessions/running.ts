import { plural } from '../../platform/plainText';
import { tooBusyToSwitch } from '../../protocol/errors';
import { View } from '../../protocol/session';
import { shortId } from '../../protocol/wording';
import type { SessionRecord } from '../../sessions/sessions';
import { Need, velaCommand } from '../command';
import { flag, optional, parameter, session } from '../parameters';

export const switchTo = velaCommand({
  name: 'vela sessions switch',
  summary: 'Show a session in its VS Code window or, with no window, in this terminal.',
  parameters: { session },
  examples: ['vela sessions switch "fix login"'],
  async run(input, { host: { catalogue, windows }, caller }) {
    const target = catalogue.resolve(input.session, caller);
    const shown =
      windows.all.length > 0 && (await windows.ask(caller ?? target, { kind: 'reveal', session: target.id }));
    if (!shown) throw new Need({ type: 'need-terminal', text: target.id });
    return { session: catalogue.describe(target) };
  },
  text: (result) => `Showing ${result.session.name} in VS Code.`,
});

export const switchView = velaCommand({
  name: 'vela sessions view',
  summary: 'Move a session to the terminal view or the chat view. A live agent starts again on the same conversation.',
  parameters: { session, view: parameter('<view>', 'terminal or chat', View) },
  examples: ['vela sessions view "fix login" chat'],
  async run({ session: reference, view }, { host, caller, request }) {
    const { catalogue, sessions, launcher, stopper, runners } = host;
    const { id } = catalogue.resolve(reference, caller);
    const current = (): SessionRecord => catalogue.resolve(id);
    const live = current().host;
    if (current().view === view) return { session: catalogue.describe(current()) };
    const env = live?.kind === 'runner' ? await runners.environmentOf(live) : request.env;
    await launcher.checkView(current(), view, env);
    const { turn, reason } = current();
    if (live && (turn === 'working' || (turn === 'asking' && reason !== 'startup-dialog')))
      throw tooBusyToSwitch(catalogue.nameOf(current()));
    await stopper.stop([current()]);
    sessions.update(id, { view });
    return { session: catalogue.describe(live ? await launcher.open(current(), env, {}) : current()) };
  },
  text: (result) => `${result.session.name} is in the ${result.session.view} view.`,
});

export const fork = velaCommand({
  name: 'vela sessions fork',
  summary: "Start a new session from a copy of this one's conversation. The original is not touched.",
  parameters: { session, name: optional('--name <name>', "the new session's name") },
  examples: ['vela sessions fork "fix login" --name "Second approach"'],
  async run(input, { host: { catalogue, launcher }, caller, request }) {
    const source = catalogue.resolve(input.session, caller);
    return {
      session: catalogue.describe(
        await launcher.fork(request.id, source, { parent: caller, env: request.env, name: input.name }),
      ),
    };
  },
  text: (result) => `Started ${result.session.name}. Open it with: vela continue ${shortId(result.session.id)}`,
});

export const stop = velaCommand({
  name: 'vela sessions stop',
  summary: 'Stop a session and every process that it started. Opening it again resumes its conversation.',
  parameters: { session, tree: flag('--tree', 'also stop every session below it') },
  examples: ['vela sessions stop "fix login"', 'vela sessions stop 1a2b3c4d --tree'],
  async run(input, { host: { catalogue, sessions, stopper }, caller }) {
    const target = catalogue.resolve(input.session, caller);
    const stopped = await stopper.stop(input.tree ? sessions.subtree(target) : [target]);
    return { sessions: stopped.map((each) => catalogue.describe(each)) };
  },
  text: ({ sessions }) =>
    sessions.length === 0 ? 'It was not running.' : `Stopped ${plural(sessions.length, 'session')}.`,
});
