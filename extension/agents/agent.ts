import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Environment } from '../platform/environment';
import type { JsonObject } from '../platform/json';
import type { Delivery } from '../protocol/mail';
import type { Binding, Launch } from '../protocol/runner';
import type { ChatLaunch } from './chat';
import type { Turns } from './turns';

/** What both halves of an agent, the driver and the reader, know about it. */
export interface Agent {
  name: string;
  title: string;
  /** The variable that moves its configuration and history, and where they are under the user's home without it. */
  home: { variable: string; fallback: string; within?: string };
  /** Holds the conversation's id in the commands that the agent runs. */
  conversationVariable?: string;
  /** Variables with which it marks those commands. Another agent that inherits them takes itself for a nested one. */
  marks?: RegExp;
}

export const userHome = (env: Environment): string => env.HOME || env.USERPROFILE || homedir();

export function agentHome({ home }: Agent, env: Environment): string {
  return resolve(userHome(env), env[home.variable]?.replace(/^~[\\/]/, '') || home.fallback, home.within ?? '');
}

export type Failure = { reason: 'api-error' | 'usage-limit'; detail: string | null };

/** A hook's payload, in our terms. */
export type HookReport = {
  conversation?: Binding;
  permissionMode?: string;
  /** The agent's name for the turn. */
  turn?: string;
  /** What was submitted or, at the turn's end, answered. */
  text?: string;
  /** At the turn's end: whether something of it goes on, or is to come. */
  leavesWork?: boolean;
} & (
  | { event: 'started' | 'prompt' | 'tool-done' | 'finished' | 'finished-leaving-commands' }
  | { event: 'failed'; failure: Failure }
);

/** What the runner lets the agent use. */
export interface Grants {
  /** A shell command that passes a hook's payload to the runner. */
  hookCommand: string;
  hookProgram: string;
  /** A script that puts our commands back on PATH. */
  pathKeeper: string;
  /** The folder through which sandboxed commands reach the server. */
  requestFolder: string;
  /** Commands that need no approval. */
  approvedCommands: string[];
  /** The folder of our bundles, skills and plugins. */
  runtime: string;
  /** Where to keep a transcript for an agent whose own we cannot read. */
  transcript: string;
  /** A socket name that the driver may listen on. */
  socket: string;
  /** Our MCP server, and those of its tools that need no approval. */
  mcp?: { command: string; args: string[]; env: Environment; approvedTools: string[] };
}

/** How a message reaches an agent in a terminal. It is never keys, which merge with drafts and answer dialogs. */
export interface Route {
  canSteer: boolean;
  /** The agent's prompt hook is the receipt. It throws if the message has surely not arrived. */
  hand(delivery: Delivery, conversationId: string | undefined): Promise<void>;
  /** Without it, Esc is pressed. */
  interrupt?(): void;
  /** True if the agent will hear it in its current or next turn. Otherwise it goes with a hook or a message. */
  takeNote?(id: string, text: string | null): boolean;
}

/** What a terminal driver tells its runner. */
export interface TerminalHost {
  setBackground: (hasWork: boolean) => void;
  /** For an agent that does not report its own state to the terminal. */
  turns: Turns;
  /** Of the program in the terminal, once it has started. */
  pid: Promise<number>;
  /** For an agent that names its conversation in no signal. */
  bind: (conversation: Binding) => void;
}

export interface TerminalLaunch {
  args: string[];
  env?: Environment;
  conversationId?: string;
  /** Without one it gives no signal either, and its task is among its arguments. */
  route?: Route;
  /** The task is not among the arguments, and goes by the route once the agent is ready. */
  sendsTask?: boolean;
  /** In place of the driver's `readHook`. Returns the hook's answer. */
  onHook?(payload: JsonObject, takeNotes: () => string | undefined): JsonObject | undefined;
}

export type Choices = Pick<Launch, 'command' | 'args' | 'acp' | 'cwd' | 'env' | 'model' | 'effort' | 'permissionMode'>;

/** A process that answers the prompt on its stdin, with no tools, and leaves no trace in any history. */
export interface OneShot {
  args: string[];
  env?: Environment;
  /** It gets the prompt in this file instead. */
  promptFile?: string;
  /** It has no option for the instructions, so they go before the prompt. */
  needsInstructions?: boolean;
  cleanUp?(): Promise<void>;
}

/** How we know and reach an agent in its terminal, each in a few words. Null where there is no way. */
export interface Routes {
  state: string | null;
  delivery: string | null;
}

/** An argument may be 128 KB on Linux, and all of them 32,767 characters on Windows, once quoted. */
export const fitsArgument = (text: string, system = process.platform): boolean =>
  system === 'win32' ? text.replace(/["\\]/g, '..').length <= 24_000 : Buffer.byteLength(text) <= 128_000;

export interface Driver extends Agent {
  program: string;
  /** Whether it finds skills in `~/.agents/skills`. */
  readsSharedSkills: boolean;
  install: string;
  /** The versions whose signals we know, as a semver range. Another one's state may show as unknown. */
  versions: string;
  canFork: boolean;
  /** Throws a `UserError` for a choice that the agent would not honour. */
  check(choices: Choices, view: Launch['view']): Promise<void>;
  /** The arguments for one launch. Nothing is written to the user's configuration. */
  prepare(launch: Launch, grants: Grants, host: TerminalHost): Promise<TerminalLaunch>;
  prepareChat(launch: Launch, grants: Grants): Promise<ChatLaunch>;
  routes(choices: Pick<Choices, 'args' | 'env'>): Routes | Promise<Routes>;
  /** For an agent that asks nothing about a folder in a chat: whether the user has told it to trust this one. */
  trusts?(folder: string, env: Environment): Promise<boolean>;
  /** For an agent that is hosted when a person types it: whether these arguments open its terminal interface. */
  isInteractive?(choices: Choices, typed: string[]): Promise<boolean>;
  /** Whether the end of a command that it has left running starts a turn. */
  hearsLateCommands: boolean;
  /** True also if we cannot tell. */
  isSandboxed(choices: Choices): Promise<boolean>;
  /** `undefined` for a hook that is not about the main conversation. */
  readHook?(payload: JsonObject): Promise<HookReport | undefined>;
  /** For an agent with no hook for failures: why the last turn in this transcript failed. */
  readFailure?(transcript: string): Promise<Failure | undefined>;
  /** Whether a process of the agent has this conversation open. */
  isRunning?(home: string, conversationId: string): Promise<boolean>;
  oneShot?(instructions: string, choices: Choices): Promise<OneShot>;
  /** How much of a conversation one such prompt may hold. */
  maxPromptBytes: number;
}

/** An option that is left out when it has no value. */
export const optional = (flag: string, value: string | null): string[] => (value === null ? [] : [flag, value]);
