import { errorCode, errorMessage } from '../platform/failures';
import { shortId } from './wording';

export const EXIT = { ok: 0, failure: 1, usage: 2, timedOut: 124, notHosted: 213 } as const;

/** A failure that the user can act on: a stable code, then the cause and the next step in words. */
export class UserError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly exitCode: number = EXIT.failure,
  ) {
    super(message);
  }
}

export function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  return new UserError('internal', `${errorMessage(error)}. Run "vela doctor" to check the installation.`);
}

const list = (lines: string[]): string => lines.map((line) => `\n  ${line}`).join('');

export const usage = (message: string): UserError => new UserError('usage', message, EXIT.usage);
export const timedOut = (message: string): UserError => new UserError('timed-out', message, EXIT.timedOut);
export const badRequest = (problem: string): UserError => new UserError('bad-request', `Bad request: ${problem}.`);

// Reaching the server

export const outsideSession = (): UserError =>
  new UserError(
    'outside-session',
    'not inside a VelaTerm session. Run it in a VS Code terminal, or start a session here with "vela shell".',
  );

export const sessionEnded = (): UserError =>
  new UserError(
    'outside-session',
    'not inside a VelaTerm session: the one named by VELA_SESSION has ended. Start another with "vela shell".',
  );

export const dataFolderUnusable = (folder: string, cause: unknown): UserError =>
  new UserError(
    'data-folder',
    `Cannot write to the data folder ${folder} (${errorMessage(cause)}). ` +
      'Fix its permissions or free some space, or set VELA_HOME to another folder.',
  );

export const serverUnreachable = (log: string, cause: unknown): UserError =>
  new UserError('no-server', `The Vela server does not answer (${errorMessage(cause)}). See ${log}, then try again.`);

export const pipeTaken = (name: string): UserError =>
  new UserError(
    'pipe-taken',
    `Another program holds the pipe ${name}, so nothing was sent. End it, or set VELA_HOME to another folder.`,
  );

export const serverSilent = (seconds: number): UserError =>
  new UserError(
    'server-silent',
    `The Vela server has not answered for ${seconds} s. If its window or process is paused, resume or close it.`,
  );

export const sandboxed = (): UserError =>
  new UserError(
    'sandbox',
    "The agent's sandbox blocks Vela's socket and grants no request folder: it is read-only, a permission profile " +
      'leaves the folder out, or Vela did not start this agent. Ask for approval to run this one command outside ' +
      'the sandbox, or use an agent that "vela new" or the editor started in a trusted, writable workspace.',
  );

export const newerStore = (file: string, found: number, known: number): UserError =>
  new UserError(
    'newer-store',
    `${file} was written by a newer Vela Sessions (format ${found}; this one reads up to ${known}) ` +
      'and has been left untouched. Update Vela Sessions.',
  );

const WAY_BACK =
  'With VS Code closed and after "vela stop", move it and its -log away. Then put a backup in its place, ' +
  'or have "vela import --all" read the agents\' conversations again.';

export const damagedStore = (file: string, cause: unknown): UserError =>
  new UserError(
    'damaged-store',
    `${file} cannot be opened (${errorMessage(cause)}) and has been left as it is. ${WAY_BACK}`,
  );

export const partlyDamagedStore = (file: string, copy: string, cause: unknown): UserError =>
  new UserError(
    'damaged-store',
    `A part of ${file} is damaged (${errorMessage(cause)}), and ${copy} keeps it as it was found. ${WAY_BACK}`,
  );

// Sessions

export const unknownSession = (reference: string): UserError =>
  new UserError('unknown-session', `No session matches "${reference}". List them with "vrefer --list".`);

export const ambiguousSession = (reference: string, candidates: string[]): UserError =>
  new UserError(
    'ambiguous-session',
    `"${reference}" matches several sessions. Use one of these ids:${list(candidates)}`,
  );

export const noParent = (): UserError =>
  new UserError('no-parent', 'This session has no parent. Name a session instead; "vrefer --list" shows them.');

export const nothingToContinue = (project: string): UserError =>
  new UserError('no-session', `There is no agent session in ${project} yet. Start one with "vela new".`);

export const notAnAgent = (name: string): UserError =>
  new UserError('plain-shell', `"${name}" is a plain shell, which has no conversation. Name an agent session.`);

export const runningOutside = (name: string, pid?: number): UserError =>
  new UserError(
    'running-outside',
    `"${name}" is running outside Vela${pid ? ` (pid ${pid})` : ''}. Read it with "vrefer", fork it, or exit it there and open it again.`,
  );

export const conversationGone = (name: string, id: string, agent: string): UserError =>
  new UserError(
    'conversation-gone',
    `${agent} no longer has the conversation of "${name}", so it cannot be resumed. ` +
      `Our copy is still readable: vrefer ${shortId(id)}`,
  );

export const inTrash = (name: string): UserError =>
  new UserError('in-trash', `"${name}" is in the Trash. Bring it back with "vela sessions restore" first.`);

export const notInTrash = (name: string): UserError =>
  new UserError('not-in-trash', `"${name}" is not in the Trash. Move it there with "vela sessions delete" first.`);

export const readOnly = (name: string, why: string): UserError =>
  new UserError('read-only', `"${name}" cannot be resumed or forked: ${why}. Read it with "vrefer".`);

export const stopFailed = (name: string, detail: string): UserError =>
  new UserError('stop-failed', `"${name}" did not stop completely: ${detail}. End what is left by hand.`);

// Starting agents

export const unknownAgent = (name: string, known: string[]): UserError =>
  new UserError(
    'unknown-agent',
    `Vela cannot start an agent called "${name}". Choose one of: ${known.join(', ')}. An ACP agent can be added in the setting vela.agents.`,
  );

export const agentMissing = (agent: { name: string; title: string; install: string }, places: string[]): UserError =>
  new UserError(
    'agent-missing',
    `${agent.title} was not found. Install it with "${agent.install}", or set "executable" for ${agent.name} ` +
      `in the setting vela.agents. Looked in:${list(places)}`,
  );

export const agentIsBatchFile = (agent: { name: string }, path: string): UserError =>
  new UserError(
    'agent-missing',
    `${path} is a batch file, which cannot be given a task as text. ` +
      `Set "executable" for ${agent.name} in the setting vela.agents to the program that it starts.`,
  );

export const agentLacksInterpreter = (agent: { title: string }, interpreter: string): UserError =>
  new UserError('agent-missing', `${agent.title} runs on ${interpreter}, which was not found on PATH.`);

export const unsupportedChoice = (agent: string, what: string, value: string, choices: string[]): UserError =>
  new UserError(
    'unsupported',
    `${agent} has no ${what} "${value}". ${choices.length > 0 ? `Choose one of: ${choices.join(', ')}.` : 'Leave it out.'}`,
  );

export const argumentTaken = (agent: string, flag: string): UserError =>
  new UserError(
    'unsupported',
    `Vela passes its own ${flag} to ${agent}. Remove it from "args" in vela.agents, and use the agent's own settings.`,
  );

export const notInChat = (agent: string, argument: string): UserError =>
  new UserError(
    'unsupported',
    `${agent} takes no "${argument}" in the chat view. Write it as -c key=value in vela.agents, or use the terminal view.`,
  );

export const onlyInChat = (agent: string, what: string): UserError =>
  new UserError('unsupported', `${agent} can ${what} only in the chat view. Pass --view chat, or switch its view.`);

export const cannotDo = (agent: string, what: string): UserError =>
  new UserError('unsupported', `${agent} cannot ${what}.`);

export const untrustedFolder = (agent: string, folder: string): UserError =>
  new UserError(
    'untrusted',
    `${folder} is not trusted, and in the chat view ${agent} would run its configuration without asking. ` +
      'Open it in VS Code, run "vela new" there yourself, or use --view terminal.',
  );

export const tooBusyToSwitch = (name: string): UserError =>
  new UserError('busy', `"${name}" is in the middle of a turn, which a switch would cut off. Wait for it, or stop it.`);

export const forgedHeading = (): UserError =>
  usage('the task begins like the heading of a message, and would pass for one. Put some words before it.');

export const notAFolder = (path: string): UserError =>
  new UserError('no-folder', `${path} is not a folder. Create it, or choose another directory.`);

export const taskTooLong = (maxBytes: number): UserError =>
  new UserError(
    'task-too-long',
    `The task is over ${maxBytes} bytes. Put it in a file and ask the agent to read that.`,
  );

export const notText = (what: string): UserError =>
  new UserError('not-text', `${what} is not UTF-8 text (it may be UTF-16 or binary). Save it as UTF-8.`);

export const tooDeep = (limit: number): UserError =>
  new UserError(
    'spawn-depth',
    `Sessions may be nested ${limit} deep, and this one already is. Do the work here, or raise vela.spawn.maxDepth.`,
  );

export const tooManyLive = (limit: number): UserError =>
  new UserError(
    'spawn-count',
    `${limit} spawned agents are running, which is the limit. ` +
      'Stop one ("vela sessions stop <session>"), or raise vela.spawn.maxLive.',
  );

export const parentStopping = (): UserError =>
  new UserError('stopping', 'This session is being stopped, so it cannot start another. Open it again first.');

export const launchFailed = (agent: string, detail: string): UserError =>
  new UserError('launch-failed', `${agent} did not start: ${detail}. Run "vela doctor" to check it.`);

// Messages

export const cannotTell = (name: string, why: string): UserError =>
  new UserError('cannot-tell', `Cannot send this to "${name}": ${why}.`);

export const messageTooLong = (maxBytes: number): UserError =>
  new UserError(
    'message-too-long',
    `The message is over ${maxBytes} bytes. Put it in a file and send the file's path.`,
  );

export const imagesTooLarge = (): UserError =>
  new UserError('images-too-large', 'The images are too large for one message. Send fewer or smaller ones.');

export const messageIdTaken = (id: string): UserError =>
  new UserError(
    'message-id-taken',
    `${id} is the id of a message with another text, sender or recipient. Use a new id.`,
  );

export const queueFull = (name: string, limit: number): UserError =>
  new UserError('queue-full', `${limit} messages are waiting for "${name}", which is the limit. Try again later.`);

export const notDelivered = (name: string, problem: string): UserError =>
  new UserError(
    'not-delivered',
    `The message has not reached "${name}": ${problem}. It is not sent again under this id.`,
  );

export const noAnswer = (name: string, why: string, id: string): UserError =>
  new UserError('no-answer', `"${name}" did not finish its answer: ${why}. See "vrefer ${id} --last 5".`);

export const waitCycle = (name: string): UserError =>
  new UserError(
    'wait-cycle',
    `"${name}" is itself waiting for this session, so neither could ever answer. Nothing was sent. Leave out --wait.`,
  );

export const notYourMessage = (): UserError =>
  new UserError('not-yours', "Another session's message cannot be edited. Remove it, and write your own.");

export const alreadyDelivered = (): UserError =>
  new UserError('delivered', 'That message has already gone to the agent, so it cannot be changed.');

// Jobs

export const unknownJob = (label: string, known: string[]): UserError =>
  new UserError(
    'unknown-job',
    `This session has no job "${label}". ${known.length > 0 ? `It has: ${known.join(', ')}.` : 'It has run none.'}`,
  );

export const jobRunning = (label: string): UserError =>
  new UserError('job-running', `The job "${label}" is still running. Wait for it, kill it, or choose another label.`);

export const tooManyJobs = (limit: number): UserError =>
  new UserError(
    'job-count',
    `${limit} jobs are running in this session, which is the limit. Kill one; "vrun --list" shows them.`,
  );

const OUT_OF_THE_SANDBOX =
  'use the bash tool of the vela MCP server, or ask for approval to run vrun outside the sandbox';

export const noBackgroundHere = (): UserError =>
  new UserError(
    'sandbox',
    `This sandbox ends every process with the command that started it, so nothing was started. For a job that stays, ${OUT_OF_THE_SANDBOX}.`,
  );

export const jobGoesOn = (label: string, seconds: number, isFenced: boolean): UserError =>
  timedOut(
    `"${label}" has not ended in ${seconds} s. ` +
      (isFenced
        ? `Its sandbox ends it with the command that started it. For a job that stays, ${OUT_OF_THE_SANDBOX}.`
        : 'It goes on in the background, and an agent is told when it ends.'),
  );

export const jobSurvived = (label: string, pids: number[]): UserError =>
  new UserError(
    'stop-failed',
    `The job "${label}" has not ended${pids.length > 0 ? ` (pid ${pids.join(', ')})` : ''}. End what is left by hand.`,
  );

// Worktrees

export const gitFailed = (verb: string, said: string): UserError => new UserError('git', `git ${verb} failed: ${said}`);

export const noRepository = (folder: string, said: string): UserError =>
  new UserError('no-repository', `No worktree can be made from ${folder}, so nothing was started. Git says: ${said}`);

export const noCommit = (folder: string): UserError =>
  new UserError('no-commit', `${folder} has no commit to make a worktree from, so nothing was started. Commit first.`);

export const worktreeFailed = (cause: unknown): UserError =>
  new UserError('worktree-failed', `The worktree could not be made, so nothing was started. ${errorMessage(cause)}`);

export const setupFailed = (outcome: string, tail: string, sessionId: string): UserError =>
  new UserError(
    'setup-failed',
    `The setup command ${outcome}, so the task has not been sent. The worktree stays: put it right, then run ` +
      `"vela continue ${shortId(sessionId)}".${tail && ` Its log ends:\n${tail}`}`,
  );

export const stillPreparing = (name: string): UserError =>
  new UserError(
    'preparing',
    `The worktree of "${name}" is still being set up. The session starts by itself after that.`,
  );

export const unknownWorktree = (reference: string): UserError =>
  new UserError('unknown-worktree', `"${reference}" is no worktree of Vela's. List them with "vela worktrees list".`);

export const worktreeIs = (branch: string, standing: string): UserError =>
  new UserError('worktree-state', `The worktree of ${branch} ${standing}.`);

export const agentAtWork = (name: string, folder: string): UserError =>
  new UserError('busy', `"${name}" is at work in ${folder}, so nothing was changed. Wait for it, or stop it.`);

export const cannotMerge = (why: string, files: string[] = []): UserError =>
  new UserError('cannot-merge', `Nothing was merged: ${why}${files.length > 0 ? `:${list(files)}` : '.'}`);

export const mergeConflicts = (folder: string): UserError =>
  new UserError(
    'conflicts',
    `The conflicts are left in ${folder}. Resolve them and commit, or run "git merge --abort" there.`,
  );

export const wouldLoseWork = (mark: string, canSave: boolean): UserError =>
  new UserError(
    'would-lose-work',
    `Nothing was deleted, since that would be lost. ${canSave ? 'Pass --save to keep it in a branch, or' : 'Pass'} ` +
      `--discard ${mark} to lose exactly what is listed.`,
  );

// Workflows

export const unknownWorkflow = (reference: string): UserError =>
  new UserError('unknown-workflow', `No workflow or task has the id "${reference}". List them with "vflow status".`);

export const stepRefused = (why: string): UserError => new UserError('step-refused', `${why}. Nothing was changed.`);

export const outOfRounds = (limit: number): UserError =>
  new UserError(
    'out-of-rounds',
    `The task has had ${limit} rounds, which is the limit, so it is blocked and the user has been told. ` +
      'Accept it, stop it, or have the user raise vela.workflow.maxRounds.',
  );

export const workflowUnfinished = (id: string, standing: string): UserError =>
  new UserError('workflow-unfinished', `The workflow is ${standing}. See "vflow status ${shortId(id)}".`);

// The code graph

export const noIndex = (project: string): UserError =>
  new UserError(
    'no-index',
    `${project} has no code index. The user turns it on with "vela kb enable", or in the Knowledge view. Memories and notes work without it.`,
  );

export const cannotInstallGraph = (wanted: string, cause: string): UserError =>
  new UserError(
    'no-codegraph',
    `${wanted} could not be installed (${cause}). Put its "codegraph" command on PATH, and enable indexing again.`,
  );

export const graphMissing = (bundle: string): UserError =>
  new UserError('no-codegraph', `The code graph's program has gone from ${bundle}. Run "vela kb enable" again.`);

export const graphDied = (how: string): UserError =>
  new UserError(
    'graph-died',
    `The code graph's process has died (${how}). The next code query starts it again; memories and notes work without it.`,
  );

export const graphFailed = (problem: string): UserError =>
  new UserError(
    'graph-failed',
    `The code graph failed (${problem}). "vela kb disable", then "vela kb enable", builds it anew.`,
  );

export const unknownSymbol = (reference: string): UserError =>
  new UserError('unknown-symbol', `The code graph has no symbol "${reference}". Find its id with "vkb search".`);

export const ambiguousSymbol = (reference: string, candidates: string[]): UserError =>
  new UserError('ambiguous-symbol', `"${reference}" names several symbols. Use one of these ids:${list(candidates)}`);

// Memories and notes

export const unknownMemory = (id: string): UserError =>
  new UserError('unknown-memory', `There is no memory "${id}". Find its id with "vkb memories".`);

export const invalidMemory = (problem: string): UserError =>
  new UserError('invalid-memory', `The memory was not saved: ${problem}.`);

export const cannotReview = (name: string, reason: string): UserError =>
  new UserError('cannot-review', `"${name}" cannot be reviewed: ${reason}.`);

export const invalidReview = (problem: string): UserError =>
  new UserError('invalid-review', `the agent's answer was refused, since ${problem}`);

export const reviewFailed = (problem: string): UserError =>
  new UserError(
    'review-failed',
    `The review has changed nothing: ${problem.replace(/\.$/, '')}. Run it again, or choose another --agent.`,
  );

export const isAReview = (name: string): UserError =>
  new UserError('read-only', `"${name}" is a review, which has no conversation. "vkb memories" finds what it saved.`);

export const unknownVault = (reference: string, ids: string[]): UserError =>
  new UserError(
    'unknown-vault',
    `There is no vault "${reference}". ${ids.length > 0 ? `Choose one of: ${ids.join(', ')}.` : 'Add one with "vela kb add-vault <folder>".'}`,
  );

export const unknownNote = (vault: string, path: string): UserError =>
  new UserError('unknown-note', `The vault ${vault} has no note "${path}". Find its path with "vkb notes".`);

export const outsideVault = (path: string): UserError =>
  new UserError('outside-vault', `"${path}" leads out of the vault, so it is not read. Give a path inside it.`);

export const unreadableNote = (path: string, cause: string): UserError =>
  new UserError('unreadable-note', `"${path}" cannot be read (${cause}).`);

// Schedules

export const invalidCron = (expression: string, problem: string): UserError =>
  new UserError(
    'usage',
    `"${expression}" is not a usable cron expression: ${problem}. Quote it, as in "30 9 * * 1-5" for weekdays at 9:30.`,
    EXIT.usage,
  );

export const unknownSchedule = (reference: string): UserError =>
  new UserError('unknown-schedule', `There is no schedule "${reference}". See "vela schedule list".`);

export const ambiguousSchedule = (reference: string, candidates: string[]): UserError =>
  new UserError('ambiguous-schedule', `"${reference}" matches several schedules. Use an id:${list(candidates)}`);

export const stillRunning = (name: string, session: string): UserError =>
  new UserError(
    'still-running',
    `The last run of "${name}" has not finished. Wait for it, or end it with "vela sessions stop ${session}".`,
  );

export const notFromSandbox = (what: string): UserError =>
  new UserError('sandboxed', `A sandboxed agent may not ${what}. Ask the user to.`);

// People and windows

export const noWindow = (): UserError =>
  new UserError('no-window', 'No VS Code window is connected. Open one with "vela", then try again.');

export const nobodyToConfirm = (): UserError =>
  new UserError(
    'no-window',
    'There is no VS Code window or terminal to confirm in. Pass --yes to start without asking.',
  );

export const needsPerson = (what: string): UserError =>
  new UserError(
    'no-window',
    `A sandboxed agent needs a person's approval to ${what}, whatever --yes says, and no VS Code window is ` +
      'connected. Ask the user to open one with "vela".',
  );

export const setupNeedsApproval = (setup: string): UserError =>
  new UserError(
    'no-window',
    `The project's setup command (${setup}) has not been approved, whatever --yes says, and there is no VS Code ` +
      'window or terminal to approve it in. Open one with "vela", or pass --skip-setup.',
  );

export const tooManyApprovals = (limit: number): UserError =>
  new UserError('approval-count', `${limit} requests of this session are waiting for the user, which is the limit.`);

export const declined = (): UserError => new UserError('declined', 'The user cancelled it. Nothing was done.');

export const cannotOpen = (target: string, problem: string): UserError =>
  new UserError('cannot-open', `Cannot open ${target}: ${problem}.`);

// Reading

export const unreadable = (name: string, problem: string): UserError =>
  new UserError('unreadable', `Nothing can be shown of "${name}": ${problem}. A newer Vela Sessions may read it.`);

export const tooMuchText = (maxLength: number, reached: number): UserError =>
  new UserError(
    'too-much-text',
    `That is over ${maxLength / 1e6} million characters. Read it in parts, such as --range :${reached}.`,
  );

// The user's machine

export const noCurrentFolder = (): UserError =>
  new UserError('no-folder', 'The current directory no longer exists. Change to one that does.');

export const tooMuchInput = (maxBytes: number): UserError =>
  new UserError('too-much-input', `The input is over ${maxBytes} bytes. Put it in a file and name that instead.`);

export const noSuchPath = (path: string): UserError =>
  new UserError('no-path', `${path} is neither a path nor a subcommand. See "vela --help".`);

export const noEditor = (tried: string[]): UserError =>
  new UserError(
    'no-editor',
    `VS Code was not found on PATH (tried ${tried.join(', ')}). Run its "Shell Command: Install 'code' command", ` +
      'or name its command in VELA_EDITOR.',
  );

export const foreignVela = (path: string): UserError =>
  new UserError(
    'foreign-vela',
    `${path} exists and was not installed by this extension. Remove it first, or keep using it.`,
  );

export const cannotWrite = (path: string, cause: unknown): UserError =>
  new UserError(
    'cannot-write',
    errorCode(cause) === 'EEXIST'
      ? `${path} exists already. Choose another name.`
      : `Cannot write ${path} (${errorMessage(cause)}). Choose another place.`,
  );
