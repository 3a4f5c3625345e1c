import { asObject } from '../../platform/json';
import { wholeText } from '../../protocol/mail';
import type { Launch } from '../../protocol/runner';
import { fitsArgument, optional, type Grants, type Route, type TerminalHost, type TerminalLaunch } from '../agent';
import { askAgent } from '../find';
import { HOOK_EVENTS } from '../hooks';
import { configOptions } from './appServer';
import { RunningCommands } from './commands';
import { grantArguments, setting } from './options';

/** A UI that works through an app-server takes few options. On Windows, Node has no Unix sockets, and we open no port. */
export const canRelay = (args: string[]): boolean =>
  process.platform !== 'win32' && configOptions(args).length === args.length;

/** Codex's own queue, which a stand-alone UI looks at every few seconds. */
const queueRoute = (launch: Launch): Route => ({
  canSteer: false,
  async hand(delivery, conversationId) {
    if (delivery.images.length > 0) throw new Error('this Codex takes images from us only in the chat view');
    if (!fitsArgument(wholeText(delivery))) throw new Error('this Codex takes so long a text only in the chat view');
    if (!conversationId) throw new Error('this Codex can be messaged only after its first prompt');
    await askAgent(launch, ['queue', `--thread=${conversationId}`, `--message=${wholeText(delivery)}`]);
  },
});

export async function prepareTerminal(
  launch: Launch,
  grants: Grants,
  { setBackground }: TerminalHost,
): Promise<TerminalLaunch> {
  const { resume, fork, typed, args: own } = launch;
  const [{ granted, configuration }, help] = await Promise.all([
    grantArguments(launch, grants, Object.keys(HOOK_EVENTS)),
    askAgent(launch, ['--help']),
  ]);
  const conversationId = fork ? undefined : (resume ?? undefined);
  const verb = resume ? [fork ? 'fork' : 'resume'] : [];
  const chosen = [...optional('--model', launch.model), ...setting('model_reasoning_effort', launch.effort)];
  const sandbox = optional('--sandbox', launch.permissionMode);
  const operands = typed ?? ['--', ...[resume, launch.task].filter((operand) => operand !== null)];
  const hasTypedOptions = typed?.some((arg) => arg.startsWith('-') && !/^(-m|--model|--last|--)$/.test(arg));

  if (help.includes('unix://') && canRelay(own) && !hasTypedOptions) {
    const { Relay } = await import('./relay');
    const serverArgs = [...granted, ...setting('sandbox_mode', launch.permissionMode)];
    const route = new Relay(launch, grants, serverArgs, new RunningCommands(setBackground));
    await route.listen();
    // The UI exits if it is given permissions for a thread that exists, so then the server alone has them.
    const permissions = resume ? [] : [...own, ...sandbox];
    // Only with --cd does it ask about trusting the folder, and then also where Codex would go by the repository's trust.
    const projects = asObject(configuration.projects);
    const inheritsTrust = !(launch.cwd in projects) && asObject(projects[launch.project]).trust_level === 'trusted';
    const place = ['--remote', `unix://${grants.socket}`, ...(inheritsTrust ? [] : ['--cd', launch.cwd])];
    return { args: [...verb, ...place, ...permissions, ...chosen, ...operands], conversationId, route };
  }
  // We cannot see what it leaves running, so it is never taken for idle.
  setBackground(true);
  // The shared daemon would run this session's commands with another session's environment.
  const alone = help.includes('--no-daemon') && ![...own, ...operands].includes('--no-daemon') ? ['--no-daemon'] : [];
  const args = [...verb, ...own, ...alone, ...granted, ...sandbox, ...chosen, ...operands];
  return { args, conversationId, route: queueRoute(launch) };
}
