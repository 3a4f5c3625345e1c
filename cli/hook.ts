import { json } from 'node:stream/consumers';
import { dataFolder, Paths } from '../extension/platform/paths';
import { post } from '../extension/protocol/post';

// For a machine without curl. A hook that failed would disturb the agent, so this never does.
json(process.stdin)
  .then((payload) =>
    post(
      new Paths(dataFolder(process.env)),
      process.env.VELA_HOOKS ?? '',
      `/${process.argv[2] ?? ''}`,
      payload,
      (answer) => console.log(JSON.stringify(answer)),
    ),
  )
  .catch(() => undefined);
