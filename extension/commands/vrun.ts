import * as z from 'zod/mini';
import { jobIdOf } from '../jobs/jobs';
import { describeJob, type JobRecord } from '../jobs/jobStore';
import { TAIL_LINES } from '../jobs/outputText';
import { maskCredentials } from '../platform/credentials';
import { duration, oneLine, plainText } from '../platform/plainText';
import * as errors from '../protocol/errors';
import type { Job, JobReport } from '../protocol/job';
import { pidNamespace, type JobOrder } from '../protocol/jobFiles';
import { shownArgument } from '../protocol/variables';
import { jobOutcome } from '../protocol/wording';
import { command, Need, type Context } from './command';
import { flag, list, optional, parameter, wholeNumber } from './parameters';
import { table, type Style } from './style';

const DEFAULT_TIMEOUT_S = 1800;
const MAX_TIMEOUT_S = 7 * 86_400;
const START_MS = 20_000;
const LINES = { run: 100, status: 10, output: TAIL_LINES };
const COMMAND_LENGTH = 300;
const LABEL = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@/+ -]{0,63}$/u;

const seconds = z.optional(wholeNumber(0, MAX_TIMEOUT_S));
const readable = (words: string[]): string =>
  oneLine(maskCredentials(words.map(shownArgument).join(' ')), COMMAND_LENGTH);

/** A Linux sandbox has its own processes, all of which end with the command that it was made for. */
const isFenced = ({ caller, request }: Context): boolean =>
  caller.agent !== null && Boolean(request.pidNamespace) && request.pidNamespace !== pidNamespace();

function reportOn(job: JobRecord, lines: number, { host, caller, abort }: Context): JobReport {
  if (!abort.aborted) host.jobNotices.collect(job, host.sessions.get(caller.id) ?? caller);
  return host.jobs.report(job, lines);
}

function waitFor(job: JobRecord, timeoutS: number, lines: number, context: Context): Promise<JobReport> {
  const { host, request, abort } = context;
  return host.jobs.wait(job, 'ended', request.startedAt + timeoutS * 1000 - Date.now(), abort, (now) => {
    if (!now.end) context.failWith(errors.jobGoesOn(job.label, timeoutS, job.isFenced));
    return reportOn(now, lines, context);
  });
}

interface Start {
  label: string;
  words: string[];
  background: boolean;
  timeoutS: number;
  lines: number;
}

async function start({ label, words, background, timeoutS, lines }: Start, context: Context): Promise<JobReport> {
  const { host, caller, request, abort } = context;
  const { jobs } = host;
  if (!LABEL.test(label))
    throw errors.usage(`"${oneLine(label, 70)}" is no label. Use up to 64 letters, digits and _.:@/+- .`);
  if (!words[0]) throw errors.usage('give a label and then the command, such as: vrun tests npm test');
  if (background && isFenced(context)) throw errors.noBackgroundHere();
  const id = jobIdOf(caller.id, request.id);
  const wish = {
    label,
    command: readable(words),
    background,
    byPerson: request.byPerson === true,
    isFenced: isFenced(context),
  };
  const job = jobs.get(id) ?? jobs.begin(id, caller, wish);
  if (!request.jobStarted) {
    const order: JobOrder = { id, label, sessionId: caller.id, command: words, folders: host.jobDisk.foldersFor(job) };
    throw new Need({ type: 'need-job', text: JSON.stringify(order) });
  }
  const report = await (background && !job.byPerson
    ? jobs.wait(job, 'started', START_MS, abort, (now) => reportOn(now, lines, context))
    : waitFor(job, timeoutS, lines, context));
  if (report.state !== 'running') context.exitWith(report.exitCode ?? errors.EXIT.failure);
  return report;
}

function listText(jobs: Job[], style: Style): string {
  const row = ({ label, state, exitCode, elapsedMs, command }: Job): string[] => [
    label,
    state,
    String(exitCode ?? ''),
    duration(elapsedMs),
    command,
  ];
  return jobs.length === 0 ? 'no jobs' : table(style, ['LABEL', 'STATE', 'EXIT', 'TIME', 'COMMAND'], jobs.map(row));
}

export const vrun = command({
  name: 'vrun',
  summary: 'Run a command as a job that outlives you, the window and the server. You are told when it ends.',
  parameters: {
    label: optional('[label]', "the job's name in this session; options stand before it"),
    command: list('[command...]', 'the program and its arguments'),
    timeout: parameter(
      '-t, --timeout <seconds>',
      `wait this long (${DEFAULT_TIMEOUT_S}); the command then goes on`,
      seconds,
    ),
    background: flag('--background', 'return at once, and do not count as work: for servers and watchers'),
    status: optional('--status <label>', 'how a job stands'),
    output: optional('--output <label>', `its last ${TAIL_LINES} lines`),
    wait: parameter('--wait <seconds>', 'with --output: first wait this long for its end', seconds),
    kill: optional('--kill <label>', 'end it and all that it started: TERM, then KILL'),
    list: flag('--list', "this session's jobs"),
    lines: parameter('--lines <n>', 'how much of the log to print', z.optional(wholeNumber(1, TAIL_LINES))),
  },
  optionsComeFirst: true,
  takesPaths: true,
  examples: [
    'vrun tests npm test',
    'vrun -t 60 build make -j8',
    'vrun --background web npm run dev',
    'vrun --output tests --wait 90',
    'vrun --kill web',
  ],

  async run(input, context): Promise<JobReport | { jobs: Job[] }> {
    const { host, caller } = context;
    const { jobs } = host;
    const { label, status, output, kill, wait, timeout, background, lines } = input;
    if ([label, status, output, kill, input.list || undefined].filter((given) => given !== undefined).length !== 1)
      throw errors.usage(
        'give a label and a command, or one of --status, --output, --kill and --list. See "vrun --help".',
      );
    if (wait !== undefined && output === undefined) throw errors.usage('--wait goes with --output.');
    if (label === undefined && (background || timeout !== undefined))
      throw errors.usage('-t and --background go with a command.');
    if (label !== undefined) {
      const words = input.command.slice(input.command[0] === '--' ? 1 : 0);
      return start(
        { label, words, background, timeoutS: timeout ?? DEFAULT_TIMEOUT_S, lines: lines ?? LINES.run },
        context,
      );
    }
    for (const { id } of jobs.list(caller)) host.jobWatcher.look(id);
    if (input.list) return { jobs: jobs.list(caller).map((job) => describeJob(job, Date.now())) };
    const job = jobs.labelled(caller, status ?? output ?? kill ?? '');
    const shown = lines ?? (output === undefined ? LINES.status : LINES.output);
    if (wait !== undefined) return waitFor(job, wait, shown, context);
    return reportOn(kill === undefined ? job : await jobs.kill(job, 'caller'), shown, context);
  },

  text(result, _input, style) {
    if ('jobs' in result) return listText(result.jobs, style);
    const { tail, log, state, exitCode } = result;
    const tone = state === 'running' ? 'blue' : exitCode === 0 ? 'green' : 'yellow';
    const where = log && (tail || state === 'running') ? style('dim', ` Log: ${plainText(log)}`) : '';
    return `${tail.replace(/(?<=[^\n])$/, '\n')}${style(tone, `Job ${jobOutcome(result)}.`)}${where}`;
  },
});
