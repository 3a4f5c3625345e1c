import { errorMessage } from '../../platform/failures';
import { acpChat } from '../acp/chat';
import { agentHome, optional, type Choices, type Driver } from '../agent';
import { checkLevels } from '../choices';
import { kiro } from './agent';
import { followLocks } from './locks';

// From Kiro's documentation: it cannot be run without an account.

const chosen = ({ model, effort }: Choices): string[] => [
  ...optional('--model', model),
  ...optional('--effort', effort),
];

export const kiroDriver: Driver = {
  ...{ ...kiro, program: 'kiro-cli', install: 'curl -fsSL https://cli.kiro.dev/install | bash', versions: '>=2' },
  ...{ readsSharedSkills: false, canFork: false, hearsLateCommands: false, maxPromptBytes: 0 },
  // Its hooks live in an agent file, which would replace the user's own, and none of them tells of a dialog.
  routes: () => ({ state: null, delivery: null }),
  isSandboxed: () => Promise.resolve(true),
  trusts: () => Promise.resolve(false),
  check: (choices, view) =>
    Promise.resolve(
      checkLevels(kiro, choices, ['low', 'medium', 'high', 'xhigh', 'max'], view === 'chat' ? undefined : []),
    ),

  prepare(launch, _, host) {
    followLocks(agentHome(kiro, launch.env), host).catch((error: unknown) =>
      console.error(`Kiro's conversation is not followed: ${errorMessage(error)}`),
    );
    return Promise.resolve({
      args: [
        'chat',
        ...launch.args,
        ...chosen(launch),
        ...optional('--resume-id', launch.resume),
        ...optional('--', launch.task),
      ],
      conversationId: launch.resume ?? undefined,
    });
  },

  prepareChat: (launch, grants) =>
    Promise.resolve(
      acpChat(['acp', ...launch.args, ...chosen(launch)], launch, grants, {
        steer: { method: '_session/steer', field: 'message' },
        takesAsArguments: true,
      }),
    ),
};
