import { EXIT, outsideSession } from '../extension/protocol/errors';
import { isInsideSession } from '../extension/protocol/variables';
import { takeArguments } from './arguments';
import { exitWith, print } from './exit';
import { runCommand } from './runCommand';

const [name = '', ...args] = takeArguments();

exitWith(name, async () => {
  if (args.includes('--help') || args.includes('-h')) {
    const { declaredCommands, wantsHelp } = await import('./help');
    const command = declaredCommands().find((each) => each.name === name);
    // After a job's label, --help is its command's. The server tells the cases between apart.
    if (command && wantsHelp(command.optionsComeFirst ? args.slice(0, 1) : args))
      return (print('stdout', command.help), EXIT.ok);
  }
  if (!isInsideSession(process.env)) throw outsideSession();
  return runCommand(name, args);
});
