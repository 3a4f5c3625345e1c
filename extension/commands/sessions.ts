import { nameFrom } from '../conversations/revision';
import { plural } from '../platform/plainText';
import { usage } from '../protocol/errors';
import type { SessionRecord } from '../sessions/sessions';
import { velaCommand, type Command } from './command';
import type { Host } from './host';
import { flag, list, required, SESSION_HELP } from './parameters';
import { sessionTable } from './sessionTable';

const session = required('<session>', SESSION_HELP);

export function renameSession({ sessions }: Host, { id }: SessionRecord, text: string): void {
  const name = nameFrom(text);
  if (!name) throw usage('the name is empty. Give the session a name with something to read in it.');
  sessions.update(id, { name });
}

const listSessions = velaCommand({
  name: 'vela sessions list',
  summary: 'List the sessions, latest first.',
  parameters: {},
  examples: ['vela sessions list --json'],
  run(_input, { host: { sessions, catalogue, shells } }) {
    shells.check();
    return { sessions: catalogue.latestFirst(sessions.all()).map((each) => catalogue.status(each)) };
  },
  text: ({ sessions }, _input, style, caller) => sessionTable(sessions, style, caller?.id),
});

const rename = velaCommand({
  name: 'vela sessions rename',
  summary: 'Give a session a name.',
  parameters: { session, name: list('<name...>', 'its new name') },
  examples: ['vela sessions rename 1a2b3c4d "Login fix"'],
  run(input, { host, caller }) {
    const target = host.catalogue.resolve(input.session, caller);
    renameSession(host, target, input.name.join(' '));
    return { session: host.catalogue.describe(host.catalogue.resolve(target.id)) };
  },
  text: (result) => `Renamed to ${result.session.name}`,
});

const stop = velaCommand({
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

export const sessionCommands: Command[] = [listSessions, rename, stop];
