import { EXIT, outsideSession } from '../extension/protocol/errors';
import { isInsideSession } from '../extension/protocol/variables';
import { exitWith, print } from './exit';
import { runCommand } from './runCommand';

const [name = '', ...args] = process.argv.slice(2);

exitWith(name, async () => {
  if (args.includes('--help') || args.includes('-h')) {
    const { declaredCommands, wantsHelp } = await import('./help');
    const help = wantsHelp(args) && declaredCommands().find((command) => command.name === name)?.help;
    if (help) return (print('stdout', help), EXIT.ok);
  }
  if (!isInsideSession(process.env)) throw outsideSession();
  return runCommand(name, args);
});
