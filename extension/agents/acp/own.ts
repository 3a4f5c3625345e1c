import { rm } from 'node:fs/promises';
import { asObject, asString } from '../../platform/json';
import { onlyInChat } from '../../protocol/errors';
import type { Agent, Driver, TerminalLaunch } from '../agent';
import { firstRecord, readJsonLines } from '../jsonLines';
import type { Reader } from '../reader';
import { acpChat } from './chat';
import { updateChanges } from './records';

// An agent that the user has named in `vela.agents`, of which we know only that it speaks ACP.

const agentNamed = (name: string): Agent => ({ name, title: name, home: { variable: 'HOME', fallback: '.' } });

export const ownReader = (name: string): Reader => ({
  ...agentNamed(name),
  folders: {},
  transcriptOf: () => undefined,
  identify: async (path) => [{ id: asString(asObject((await firstRecord(path))?.params).sessionId) ?? '' }],
  read: ({ path }, cursor) => readJsonLines(path, cursor, { changesOf: updateChanges }),
  discard: (path) => rm(path, { force: true }),
});

export const ownDriver = (name: string): Driver => ({
  ...agentNamed(name),
  ...{ program: name, install: "its maker's command", versions: '*', readsSharedSkills: true, canFork: false },
  ...{ hearsLateCommands: false, maxPromptBytes: 0 },
  routes: () => ({ state: null, delivery: null }),
  isSandboxed: () => Promise.resolve(true),
  trusts: () => Promise.resolve(false),
  // Only the agent can say which models it has, which it does once it has started.
  check: ({ model, effort, permissionMode }, view) =>
    view === 'terminal' && (model ?? effort ?? permissionMode) !== null
      ? Promise.reject(onlyInChat(name, 'be given a model, an effort or a mode'))
      : Promise.resolve(),
  prepare: ({ args, task, resume }): Promise<TerminalLaunch> =>
    (task ?? resume) === null
      ? Promise.resolve({ args })
      : Promise.reject(onlyInChat(name, task === null ? 'resume' : 'be given a task')),
  prepareChat: (launch, grants) =>
    Promise.resolve(acpChat([...launch.args, ...(launch.acp ?? [])], launch, grants, { needsTranscript: true })),
});
