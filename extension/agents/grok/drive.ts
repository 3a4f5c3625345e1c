import { randomUUID } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { acpChat } from '../acp/chat';
import { agentHome, optional, type Choices, type Driver } from '../agent';
import { checkAmong, checkLevels, listed } from '../choices';
import { askAgent } from '../find';
import { readText } from '../sideFile';
import { grok } from './agent';
import { LeaderRoute, QUIRKS } from './leader';

const chosen = ({ model, effort }: Choices): string[] => [
  ...optional('--model', model),
  ...optional('--reasoning-effort', effort),
];

/** Grok refuses a leader under a sandbox, and might pass over the user's own options with one. */
async function canLead({ args, env }: Pick<Choices, 'args' | 'env'>): Promise<boolean> {
  const config = await readText(join(agentHome(grok, env), 'config.toml'));
  return process.platform !== 'win32' && args.length === 0 && !env.GROK_SANDBOX && !/^\s*\[?sandbox\b/m.test(config);
}

export const grokDriver: Driver = {
  ...{ ...grok, program: 'grok', install: 'npm install -g @xai-official/grok', versions: '^1.0.41' },
  ...{ readsSharedSkills: true, canFork: true, hearsLateCommands: true, maxPromptBytes: 300_000 },
  routes: async (choices) =>
    (await canLead(choices)) ? { state: 'its leader', delivery: 'its leader' } : { state: null, delivery: null },
  isSandboxed: () => Promise.resolve(true),
  trusts: () => Promise.resolve(false),

  async check(choices, view) {
    checkLevels(
      grok,
      choices,
      ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
      view === 'chat' ? undefined : [],
    );
    if (choices.model !== null)
      checkAmong(grok, 'model', choices.model, listed(await askAgent(choices, ['models']), /^\s+[-*] (\S+)/));
  },

  async prepare(launch, grants, { turns }) {
    const { resume, fork, task } = launch;
    const conversationId = resume !== null && !fork ? resume : randomUUID();
    const args = [
      ...[...launch.args, ...optional('--resume', resume), ...(fork ? ['--fork-session'] : [])],
      ...optional('--session-id', conversationId === resume ? null : conversationId),
    ];
    if (!(await canLead(launch)))
      return {
        conversationId,
        args: [...args, ...chosen(launch), ...(task === null ? [] : ['--verbatim', '--', task])],
      };
    const route = new LeaderRoute(launch, grants, turns, conversationId);
    route.join().catch(() => turns.lost());
    return { args: [...args, '--leader', '--leader-socket', grants.socket], conversationId, route, sendsTask: true };
  },

  prepareChat: (launch, grants) =>
    Promise.resolve(
      acpChat(
        [
          'agent',
          '--no-leader',
          ...launch.args,
          ...chosen(launch),
          '--plugin-dir',
          join(grants.runtime, 'plugins', 'claude'),
          'stdio',
        ],
        launch,
        grants,
        QUIRKS,
      ),
    ),

  oneShot(instructions, choices) {
    const [id, promptFile] = [randomUUID(), join(choices.cwd, 'prompt.txt')];
    const sessions = join(agentHome(grok, choices.env), 'sessions');
    return Promise.resolve({
      promptFile,
      args: [
        ...[
          '--prompt-file',
          promptFile,
          '--verbatim',
          '--system-prompt-override',
          instructions,
          '--session-id',
          id,
          ...chosen(choices),
        ],
        // An empty list would leave every tool on.
        ...[
          '--tools',
          'read_file',
          '--disallowed-tools',
          'read_file,search_tool,use_tool,Agent',
          '--disable-web-search',
        ],
      ],
      // It always keeps a session, and the prompt beside it in a folder named after our scratch one.
      async cleanUp() {
        await askAgent(choices, ['sessions', 'delete', id]).catch(() => undefined);
        for (const folder of await readdir(sessions).catch(ifMissing([])))
          if (folder.endsWith(basename(choices.cwd)))
            await rm(join(sessions, folder), { recursive: true, force: true });
      },
    });
  },
};
