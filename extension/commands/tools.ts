import { Option } from 'commander';
import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { TAIL_LINES } from '../jobs/outputText';
import { asStrings, type JsonObject } from '../platform/json';
import { inBash } from '../platform/shell';
import type { CommandRequest } from '../protocol/command';
import { usage } from '../protocol/errors';
import { READING_TOOLS } from '../protocol/variables';
import type { Command } from './command';
import { addSchedule, listSchedules, removeSchedule, runSchedule } from './schedule';
import { listSessions } from './sessions/reading';
import { switchTo } from './sessions/running';
import { deleteSessions, restore } from './sessions/shelving';
import { ACTIONS, vflow } from './vflow';
import { QUERY_NAMES, vkb } from './vkb';
import { vopen } from './vopen';
import { vrefer } from './vrefer';
import { vrun } from './vrun';
import { vsearch } from './vsearch';
import { vspawn } from './vspawn';
import { vstat } from './vstat';
import { vtell } from './vtell';

// The MCP tools. Each is a way to call a command, and every word here costs each conversation tokens.

const BASH_TIMEOUT_S = 120;
const MAX_BASH_TIMEOUT_S = 3600;

type Call = [command: Command, args: string[]];

interface Tool {
  name: string;
  description: string;
  schema: z.ZodMiniType;
  /** For input that the schema has passed. */
  call(input: never, request: CommandRequest): Call;
}

const described = <T extends z.ZodMiniType>(schema: T, description: string): T => (
  z.globalRegistry.add(schema, { description }),
  schema
);
const text = z.optional(z.string());
const count = z.optional(z.int());

const tool = <Shape extends z.core.$ZodShape>(
  name: string,
  description: string,
  shape: Shape,
  call: (input: z.output<z.ZodMiniObject<Shape>>, request: CommandRequest) => Call,
): Tool => ({ name, description, schema: z.strictObject(shape), call });

/** A command's arguments from values that bear the names of its parameters. */
function argumentsOf({ parameters }: Command, values: JsonObject): string[] {
  const [options, operands]: [string[], string[]] = [[], []];
  for (const [name, { syntax }] of Object.entries(parameters)) {
    const value = values[name] as string | string[] | number | boolean | undefined;
    if (value === undefined || value === false) continue;
    if (!syntax.startsWith('-')) operands.push(...(Array.isArray(value) ? asStrings(value) : [String(value)]));
    else options.push(`${new Option(syntax).long}${value === true ? '' : `=${String(value)}`}`);
  }
  return [...options, '--', ...operands];
}

const callOf = (command: Command, values: JsonObject): Call => [command, argumentsOf(command, values)];

/** A tool that takes some of a command's parameters as they are declared. A `!` marks those that it needs. */
function served(name: string, description: string, command: Command, names: string[]): Tool {
  const fields = names.map((marked): [string, z.ZodMiniType] => {
    const key = marked.replace('!', '');
    const syntax = command.parameters[key]?.syntax ?? '';
    const type = /<(n|seconds)>/.test(syntax) ? z.int() : /^-[^<]*$/.test(syntax) ? z.boolean() : z.string();
    return [key, marked === key ? z.optional(type) : type];
  });
  return tool(name, description, Object.fromEntries(fields), (input) => callOf(command, input));
}

const labelFor = (script: string, { id }: CommandRequest): string =>
  `${/\w{1,20}/.exec(script)?.[0] ?? 'job'}-${createHash('sha256').update(id).digest('hex').slice(0, 5)}`;

const tools: Tool[] = [
  tool(
    'sessions',
    'List agent sessions, move one to the Trash, restore it, or show it to the user.',
    {
      action: z.enum(['list', 'delete', 'restore', 'switch']),
      session: text,
      olderThan: described(z.optional(z.string()), 'with delete, such as 3d'),
      trash: z.optional(z.boolean()),
    },
    ({ action, ...input }) =>
      callOf({ list: listSessions, delete: deleteSessions, restore, switch: switchTo }[action], {
        ...input,
        sessions: input.session,
      }),
  ),
  tool(
    'search',
    'Search the conversations of all agents. All words must match; also "phrase", prefix*, OR, NOT.',
    { query: z.string(), scope: z.optional(z.enum(['project', 'all'])), session: text, limit: count },
    ({ query, scope, session, limit = 5 }) =>
      callOf(vsearch, {
        words: query,
        session,
        limit,
        context: true,
        project: scope !== 'all' && session === undefined,
      }),
  ),
  served(
    'refer',
    "Read a session's conversation (range is A:B), or have a question about it answered. A session is a name, an id or @parent.",
    vrefer,
    ['session!', 'last', 'range', 'tools', 'ask'],
  ),
  served(
    'stat',
    'Show which sessions are working, asking or waiting; wait for the next change, or follow until none works.',
    vstat,
    ['session', 'wait', 'follow', 'timeout'],
  ),
  served('tell', 'Message another session. steer joins its running turn; wait returns its answer.', vtell, [
    'session!',
    'message!',
    'steer',
    'wait',
    'timeout',
    'messageId',
  ]),
  served(
    'spawn',
    'Start a child agent, only if the user asks for one. It sees nothing but the task. The user confirms unless yes.',
    vspawn,
    ['task!', 'agent', 'model', 'effort', 'name', 'view', 'cwd', 'worktree', 'yes', 'wait', 'timeout'],
  ),
  tool(
    'flow',
    'Only in a workflow: vflow, or with report, vtell --report.',
    { action: z.enum([...ACTIONS, 'report']), id: text, round: count, message: text },
    ({ action, id, round, message }) =>
      action === 'report'
        ? callOf(vtell, { report: true, round, session: 'planner', message })
        : callOf(vflow, { action, id, round, message }),
  ),
  tool(
    'kb',
    'Read the code graph, memories and notes. args: words; symbol [depth]; two symbols; a path; vault, path.',
    { query: z.enum(QUERY_NAMES), args: z.optional(z.array(z.string())) },
    ({ query, args }) => callOf(vkb, { query, operands: args }),
  ),
  tool(
    'schedule',
    'Run a prompt at cron times, only if the user asks.',
    { action: z.enum(['add', 'list', 'remove', 'run']), name: text, cron: text, prompt: text, agent: text },
    ({ action, ...input }) =>
      callOf({ add: addSchedule, list: listSchedules, remove: removeSchedule, run: runSchedule }[action], {
        ...input,
        schedule: input.name,
      }),
  ),
  tool('open', "Open files (path[:line]) or URLs in the user's editor.", { targets: z.array(z.string()) }, (input) =>
    callOf(vopen, input),
  ),
  tool(
    'bash',
    `Run a shell command as a job, OUTSIDE any sandbox. After timeout (${BASH_TIMEOUT_S} s) it goes on in the background, and you are told when it ends. Use background for servers.`,
    {
      command: z.string(),
      background: z.optional(z.boolean()),
      timeout: z.optional(z.int().check(z.minimum(0), z.maximum(MAX_BASH_TIMEOUT_S))),
      label: text,
    },
    ({ command, background, timeout = BASH_TIMEOUT_S, label }, request) =>
      callOf(vrun, {
        label: label ?? labelFor(command, request),
        command: inBash(command, request.env),
        background,
        timeout,
        lines: TAIL_LINES,
      }),
  ),
  tool(
    'bash_output',
    "Read a job's state and last lines, after waiting up to wait seconds for its end.",
    { label: z.string(), wait: count, lines: count },
    ({ label, wait, lines = 200 }) => callOf(vrun, { output: label, wait: wait || undefined, lines }),
  ),
  tool('bash_kill', 'End a job and all that it started.', { label: z.string() }, ({ label }) =>
    callOf(vrun, { kill: label }),
  ),
];

/** As `tools/list` gives them. */
export const toolListing = (): JsonObject[] =>
  tools.map(({ name, description, schema }) => ({
    name,
    description,
    inputSchema: z.toJSONSchema(schema, {
      override({ jsonSchema }) {
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER)
          Object.assign(jsonSchema, { minimum: undefined, maximum: undefined });
      },
    }),
    annotations: { readOnlyHint: READING_TOOLS.includes(name) },
  }));

export function resolveTool(request: CommandRequest): Call {
  const found = tools.find(({ name }) => name === request.command);
  if (!found) throw usage(`there is no such tool. Choose one of: ${tools.map(({ name }) => name).join(', ')}.`);
  const checked = found.schema.safeParse(request.toolInput);
  if (checked.success) return found.call(checked.data as never, request);
  const problems = checked.error.issues.map((issue) => {
    if (issue.code === 'unrecognized_keys') return `it takes no ${issue.keys.join(', ')}`;
    const wanted =
      'expected' in issue
        ? `of type ${issue.expected}`
        : 'values' in issue
          ? `one of ${issue.values.join(', ')}`
          : 'within its range';
    return `${issue.path.map(String).join('.')} must be ${wanted}`;
  });
  throw usage(`${problems.join('; ')}.`);
}
