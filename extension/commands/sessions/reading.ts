import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { nameFrom } from '../../conversations/revision';
import { plainText } from '../../platform/plainText';
import { cannotWrite, usage } from '../../protocol/errors';
import { velaCommand } from '../command';
import { flag, list, optional, session } from '../parameters';
import { readSession } from '../readSession';
import { sessionTable } from '../sessionTable';
import { asMarkdown } from '../transcriptText';

export const listSessions = velaCommand({
  name: 'vela sessions list',
  summary: 'List the sessions, latest first, with their messages, tokens and last activity.',
  parameters: { trash: flag('--trash', 'list the deleted sessions instead') },
  examples: ['vela sessions list', 'vela sessions list --trash --json'],
  run({ trash }, { host: { sessions, catalogue, shells } }) {
    shells.check();
    const listed = sessions.all().filter(({ deletedAt }) => trash === (deletedAt !== null));
    return { sessions: catalogue.latestFirst(listed).map((each) => catalogue.status(each)) };
  },
  text: ({ sessions }, _input, style, caller) => sessionTable(sessions, style, caller?.id),
});

export const rename = velaCommand({
  name: 'vela sessions rename',
  summary: 'Give a session a name.',
  parameters: { session, name: list('<name...>', 'its new name') },
  examples: ['vela sessions rename 1a2b3c4d "Login fix"'],
  run(input, { host: { catalogue, sessions }, caller }) {
    const target = catalogue.resolve(input.session, caller);
    const name = nameFrom(input.name.join(' '));
    if (!name) throw usage('the name is empty. Give the session a name with something to read in it.');
    return { session: catalogue.describe(sessions.put({ ...target, name })) };
  },
  text: (result) => `Renamed to ${result.session.name}`,
});

export const exportSession = velaCommand({
  name: 'vela sessions export',
  summary: "Print a session's conversation as Markdown, with well-known credentials masked.",
  parameters: {
    session,
    tools: flag('--tools', "add each tool call's input and result"),
    output: optional('-o, --output <file>', 'write it to a new file instead'),
  },
  examples: ['vela sessions export "fix login" --tools --output login.md'],
  async run({ session: reference, tools, output }, { host, caller, request }) {
    const reading = await readSession(host, host.catalogue.resolve(reference, caller), { tools, masked: true });
    if (output === undefined) return { session: reading.session, markdown: asMarkdown(reading) };
    const path = resolve(request.cwd, output);
    await writeFile(path, asMarkdown(reading), { flag: 'wx' }).catch((error: unknown) =>
      Promise.reject(cannotWrite(path, error)),
    );
    return { session: reading.session, path };
  },
  text: ({ markdown, path = '' }) => markdown ?? `Wrote ${plainText(path)}`,
});
