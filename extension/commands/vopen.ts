import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { ifMissing } from '../platform/failures';
import { plainText } from '../platform/plainText';
import { asUserError, cannotOpen, needsPerson, noWindow } from '../protocol/errors';
import type { OpenTarget } from '../protocol/window';
import type { SessionRecord } from '../sessions/sessions';
import { askPerson } from './askPerson';
import { command, type Context } from './command';
import type { Host } from './host';
import { list } from './parameters';

interface Report {
  opened: OpenTarget[];
  failed: { target: string; problem: string }[];
}

/** As compilers and grep print it, a trailing colon included. */
const POSITION = /^(.+?):(\d{1,9})(?::(\d{1,9}))?:?$/s;
/** Two letters or more, since one is a Windows drive. */
const SCHEME = /^([a-z][a-z\d+.-]+):(?!\d+(:|$))/i;

export async function targetOf(argument: string, cwd: string): Promise<OpenTarget> {
  if (/^https?:\/\//i.test(argument)) {
    if (!URL.canParse(argument)) throw cannotOpen(argument, 'it is not a valid URL');
    return { kind: 'url', url: new URL(argument).href };
  }
  const [, file, line, column] = POSITION.exec(argument) ?? [];
  // A file's name may itself look like a position or a scheme.
  const readings: OpenTarget[] = [{ kind: 'file', path: resolve(cwd, argument) }];
  if (file)
    readings.push({
      kind: 'file',
      path: resolve(cwd, file),
      line: Number(line),
      column: column ? Number(column) : undefined,
    });
  for (const reading of readings) {
    const stats = reading.kind === 'file' ? await stat(reading.path).catch(ifMissing(undefined)) : undefined;
    if (stats?.isFile()) return reading;
    if (stats)
      throw cannotOpen(
        argument,
        stats.isDirectory() ? 'it is a folder. Open a project with "vela <path>"' : 'it is not a regular file',
      );
  }
  const scheme = SCHEME.exec(argument)?.[1];
  if (scheme)
    throw cannotOpen(argument, `${scheme}: addresses are not opened. Give a file's path, or an http or https URL`);
  throw cannotOpen(argument, `there is no file ${resolve(cwd, file ?? argument)}. Check the path`);
}

async function show(target: OpenTarget, caller: SessionRecord | undefined, { windows }: Host): Promise<void> {
  const answer = await windows.ask(caller, { kind: 'open', target });
  if (!answer) throw noWindow();
  if (!answer.ok)
    throw cannotOpen(target.kind === 'url' ? target.url : target.path, answer.problem ?? 'VS Code refused it');
}

/** Opens the pages that a person allows on a card. */
export function openApproved(host: Host): void {
  host.approvals.handle('open', {
    accept: ({ callerId, subject: { url } }) =>
      show({ kind: 'url', url }, host.sessions.get(callerId), host).then(() => url),
  });
}

async function open(target: OpenTarget, context: Context): Promise<void> {
  if (!context.sandboxed || target.kind !== 'url') return show(target, context.caller, context.host);
  // Loading a page is network access, which the sandbox withholds.
  if (!(await askPerson({ kind: 'open', url: target.url }, target.url, context))) throw needsPerson('open a web page');
}

export const vopen = command({
  name: 'vopen',
  summary: "Open files and web pages in the user's editor: Markdown rendered, images in the viewer, the rest as code.",
  parameters: { targets: list('<file[:line[:column]]|url...>', 'paths are relative to the current directory') },
  takesPaths: true,
  isBrief: () => true,
  examples: ['vopen README.md docs/diagram.png', 'vopen src/server.ts:120:8', 'vopen http://localhost:3000'],

  async run({ targets }, context): Promise<Report> {
    const report: Report = { opened: [], failed: [] };
    for (const argument of targets) {
      try {
        const target = await targetOf(argument, context.request.cwd);
        await open(target, context);
        report.opened.push(target);
      } catch (error) {
        const failure = asUserError(error);
        report.failed.push({ target: argument, problem: failure.message });
        context.failWith(failure);
      }
    }
    return report;
  },

  text: ({ opened }) =>
    opened
      .map((target) =>
        target.kind === 'url' ? target.url : [target.path, target.line, target.column].filter(Boolean).join(':'),
      )
      .map((place) => `Opened ${plainText(place)}`)
      .join('\n'),
});
