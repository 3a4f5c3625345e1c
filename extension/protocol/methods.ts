import * as z from 'zod/mini';
import { Subject } from './approval';
import { Origin, RequestId, Variables } from './command';
import { Reading } from './conversation';
import { graphQueries, Relation } from './graph';
import { Memory, MemoryHits, NoteHits, ReviewStatus } from './knowledge';
import { Image, QueuedMessage } from './mail';
import { Appearance } from './runner';
import { SearchResults } from './search';
import { SessionStatus, View } from './session';
import { ProjectWorktreeSettings, Settings } from './settings';
import { WindowAnswer, WindowState } from './window';
import { ChangedFile } from './worktree';

const maybe = z.optional(z.string());
const nothing = z.object({});
/** `socket` is the runner's, while there is one. */
const Attachable = z.object({ session: SessionStatus, socket: z.nullable(z.string()) });
export type Attachable = z.infer<typeof Attachable>;

/** Calls that are not shell commands: what the editor and `vela` need to host terminals. Each is safe to repeat. */
export const methods = {
  'server.info': {
    params: nothing,
    result: z.object({ pid: z.int(), version: z.string(), host: z.enum(['editor', 'headless']), generation: z.int() }),
  },
  'settings.put': { params: Settings, result: nothing },
  /** A project's own settings. They hold until a window on it sends others. */
  'settings.putProject': {
    params: z.object({ folder: z.string(), worktree: ProjectWorktreeSettings }),
    result: nothing,
  },
  /** Those of the named agents that cannot be found in this environment. */
  'agents.missing': {
    params: z.object({ names: z.array(z.string()), env: Variables }),
    result: z.object({ missing: z.array(z.string()) }),
  },
  'sessions.create': {
    params: z.object({
      id: RequestId,
      origin: Origin,
      agent: maybe,
      task: maybe,
      name: maybe,
      model: maybe,
      effort: maybe,
      view: z.optional(View),
      appearance: Appearance,
    }),
    result: Attachable,
  },
  /** Resumes the session unless it is live. With no session named, the project's latest. */
  'sessions.open': { params: z.object({ origin: Origin, session: maybe, appearance: Appearance }), result: Attachable },
  /** Never starts anything. */
  'sessions.peek': { params: z.object({ session: z.string() }), result: Attachable },
  'sessions.read': { params: z.object({ session: z.string(), from: z.int(), to: z.int() }), result: Reading },
  'sessions.search': {
    /** With no folders, every project. */
    params: z.object({ query: z.string(), folders: z.array(z.string()), archived: z.boolean(), limit: z.int() }),
    result: z.extend(SearchResults, { isAllImported: z.boolean() }),
  },
  /** Makes a session of an agent that was typed into a terminal. Null if that is no interactive use of it. */
  'sessions.host': {
    params: z.object({
      id: RequestId,
      origin: Origin,
      agent: z.string(),
      args: z.array(z.string()),
      appearance: Appearance,
    }),
    result: z.nullable(Attachable),
  },
  /** The user's own message. It resumes a stopped session, and returns once the message is stored. */
  'mail.send': {
    params: z.object({
      id: RequestId,
      origin: Origin,
      session: z.string(),
      text: z.string(),
      images: z.array(Image),
      steer: z.boolean(),
    }),
    result: nothing,
  },
  /** The session's status is sent to every window whenever this changes. */
  'mail.list': { params: z.object({ session: z.string() }), result: z.object({ messages: z.array(QueuedMessage) }) },
  /** One that had failed is sent again. */
  'mail.edit': { params: z.object({ id: z.string(), text: maybe, steer: z.optional(z.boolean()) }), result: nothing },
  'mail.remove': { params: z.object({ id: z.string() }), result: nothing },
  /** Lets paused messages to and from the session go. */
  'mail.resume': { params: z.object({ session: z.string() }), result: nothing },
  /** What a job's log has gained. `outcome` comes with the last of it. */
  'jobs.read': {
    params: z.object({ id: z.string(), from: z.int().check(z.minimum(0)) }),
    result: z.object({ text: z.string(), next: z.int(), outcome: maybe }),
  },
  'jobs.stop': { params: z.object({ id: z.string() }), result: nothing },
  /** Opens a card for the user to fill in: a session in a worktree, or a workflow. */
  'approvals.compose': {
    params: z.object({ id: RequestId, cwd: z.string(), isWorkflow: z.boolean() }),
    result: nothing,
  },
  /** Keeps what has been typed into a card. */
  'approvals.edit': { params: z.object({ id: z.string(), subject: Subject }), result: nothing },
  /** A yes that cannot be carried out leaves the card open with its problem. `result` names what it started. */
  'approvals.answer': {
    params: z.object({ id: z.string(), subject: Subject, isAccepted: z.boolean() }),
    result: z.object({ result: maybe }),
  },
  'workflows.stop': { params: z.object({ id: RequestId, target: z.string() }), result: nothing },
  /** A changed file as it was at the merge base, in base64. */
  'worktrees.original': {
    params: z.object({ id: z.string(), original: z.nonoptional(ChangedFile.shape.original) }),
    result: z.object({ bytes: z.string() }),
  },
  /** One step from a symbol of the checkout that holds `cwd`. */
  'graph.walk': {
    params: z.object({ cwd: z.string(), id: z.string(), relation: Relation }),
    result: z.object({ ...graphQueries.walk.result.shape, checkout: z.string() }),
  },
  'graph.search': {
    params: z.object({ cwd: z.string(), query: z.string() }),
    result: z.object({ ...graphQueries.search.result.shape, checkout: z.string() }),
  },
  'knowledge.search': {
    params: z.object({ query: z.string() }),
    result: z.object({ memories: MemoryHits, notes: NoteHits }),
  },
  'memories.read': { params: z.object({ id: z.string() }), result: Memory },
  'reviews.read': { params: z.object({ session: z.string() }), result: ReviewStatus },
  'drafts.get': { params: z.object({ session: z.string() }), result: z.object({ text: z.string() }) },
  'drafts.put': { params: z.object({ session: z.string(), text: z.string() }), result: nothing },
  /** Has the conversations of a window's folders found and indexed. */
  'history.open': { params: z.object({ folders: z.array(z.string()), env: Variables }), result: nothing },
  'shells.begin': {
    params: z.object({ id: RequestId, origin: Origin, name: maybe }),
    result: z.object({ session: SessionStatus, env: Variables }),
  },
  'shells.end': { params: z.object({ session: z.string() }), result: nothing },
  /** Makes a session of an integrated terminal before its first command would. */
  'shells.adopt': { params: z.object({ pid: z.int(), cwd: z.string(), name: z.string() }), result: nothing },
  'window.update': { params: WindowState, result: nothing },
  'window.answer': { params: z.object({ id: z.string(), answer: WindowAnswer }), result: nothing },
};

export type Method = keyof typeof methods;
export type Params<M extends Method> = z.output<(typeof methods)[M]['params']>;
export type Result<M extends Method> = z.output<(typeof methods)[M]['result']>;
export type ServerInfo = Result<'server.info'>;
