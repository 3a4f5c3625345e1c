import { Command, CommanderError, Option } from 'commander';
import { createRequire } from 'node:module';
import { bundlePath, ownRuntime } from '../extension/platform/runtime';
import { EXIT, usage } from '../extension/protocol/errors';
import { VERSION } from '../extension/protocol/version';
import type { SessionOptions } from './agentSession';
import { takeArguments } from './arguments';
import { exitWith, print } from './exit';
import { declaredCommands, wantsHelp } from './help';
import { runCommand } from './runCommand';

const args = takeArguments();
const declared = declaredCommands().filter(({ name }) => name.startsWith('vela '));
const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;

/** The subcommands that need this terminal. `done` gets the work of the one that was chosen. */
function ownCommands(done: (work: Promise<number>) => void): Command {
  const vela = new Command('vela')
    .description('Host coding agents as sessions that can start, watch, read and search each other.')
    .version(VERSION)
    .exitOverride()
    .enablePositionalOptions()
    .showHelpAfterError('If that is part of your text, quote the text and put -- before it. See --help.')
    .argument('[path]', 'open this project in VS Code, or focus its window', '.')
    .addHelpText('after', examples('vela', 'vela new --agent codex "Fix the failing test"', 'vela shell -- vstat'))
    .action((path: string) => {
      if (vela.args.length > 1) throw usage(`"${path}" is not a subcommand. See "vela --help".`);
      done(import('./openEditor').then(({ openEditor }) => openEditor(path)));
    });
  vela
    .command('new')
    .description('Start an agent session here, in this terminal. Ctrl+\\ detaches, and the session goes on.')
    .argument('[task...]', 'its first message; - reads it from stdin')
    .option('--agent <name>', 'which agent')
    .option('--model <name>', "one of the agent's models")
    .option('--effort <level>', "one of the agent's reasoning levels")
    .option('--name <name>', "the session's name")
    .addOption(
      new Option('--view <view>', "the agent's own terminal interface, or a chat").choices(['terminal', 'chat']),
    )
    .option('--json', 'print the session as JSON instead of attaching')
    .addHelpText('after', examples('vela new', 'vela new --agent codex "Fix the failing test"'))
    .action((task: string[], options: SessionOptions) =>
      done(import('./agentSession').then(({ newSession }) => newSession(task, options))),
    );
  vela
    .command('continue')
    .description('Open a session in this terminal, resuming it if it has stopped.')
    .argument('[session]', "an id, its first 8 characters, or a name; this project's latest by default")
    .option('--json', 'print the session as JSON instead of attaching')
    .addHelpText('after', examples('vela continue', 'vela continue "fix login"'))
    .action((session: string | undefined, options: SessionOptions) =>
      done(import('./agentSession').then(({ continueSession }) => continueSession(session, options))),
    );
  vela
    .command('shell')
    .description(
      "Run a command, or your shell, as a plain session that has the commands. Exits with the command's code.",
    )
    .argument('[command...]')
    .option('--name <name>', "the session's name")
    .passThroughOptions()
    .addHelpText('after', examples('vela shell', 'vela shell -- vstat', 'vela shell --name nightly -- ./review.sh'))
    .action((command: string[], { name }: SessionOptions) =>
      done(import('./shell').then(({ runShell }) => runShell(command, name))),
    );
  vela
    .command('serve')
    .description('Run the server in the foreground. Commands start one by themselves when they need it.')
    .addHelpText('after', examples('vela serve'))
    .action(() => void createRequire(__filename)(bundlePath(ownRuntime(), 'server')));
  vela
    .command('mcp')
    .description('Serve the commands as MCP tools on stdin and stdout. Hosted agents and VS Code get it by themselves.')
    .addHelpText('after', examples('vela mcp'))
    .action(() => void createRequire(__filename)(bundlePath(ownRuntime(), 'mcp')));
  // Last, or the subcommands would inherit it.
  return vela.allowExcessArguments();
}

/** Lists the server's subcommands in the help. Running them never gets this far. */
function listDeclared(vela: Command): void {
  for (const { name, summary } of declared) {
    const [, word = '', subcommand] = name.split(' ');
    const command = vela.commands.find((each) => each.name() === word) ?? vela.command(word);
    if (!subcommand) command.description(summary);
    else command.command(subcommand).description(summary);
    if (subcommand) command.description(command.commands.map((each) => each.name()).join(' | '));
  }
}

async function main(): Promise<number> {
  if (args[0] === 'host' && args.length > 1) return (await import('./agentSession')).hostTyped(args.slice(1));
  const served = declared.find(({ name }) => `vela ${args.join(' ')} `.startsWith(`${name} `));
  if (served) {
    const rest = args.slice(served.name.split(' ').length - 1);
    const attach = async (id: string): Promise<number> =>
      (await import('./agentSession')).continueSession(id, { json: rest.includes('--json') });
    return wantsHelp(rest) ? (print('stdout', served.help), EXIT.ok) : runCommand(served.name, rest, attach);
  }
  let work: Promise<number> | number = EXIT.ok;
  const vela = ownCommands((chosen) => void (work = chosen));
  listDeclared(vela);
  try {
    vela.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  }
  return work;
}

exitWith('vela', main);
