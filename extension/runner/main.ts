import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { json } from 'node:stream/consumers';
import { driverOf } from '../agents';
import { errorCode, errorMessage } from '../platform/failures';
import { Paths } from '../platform/paths';
import { bundlePath, keepCompiledCode, ownRuntime } from '../platform/runtime';
import { Launch } from '../protocol/runner';
import { listenOn } from '../protocol/sockets';
import { startServer } from '../protocol/startServer';
import { hookCommand, hookProgram, pathKeeper, APPROVED_COMMANDS, APPROVED_TOOLS } from '../protocol/variables';
import { listenForHooks } from './hookListener';
import { Peers } from './peers';

/** A window's own server, if there is one, should win the election. */
const FIRST_CALL_MS = 200;
const LAST_CALL_MS = 60_000;
/** For the last output to reach attached terminals. */
const EXIT_GRACE_MS = 50;

/** Asks for a server, ever less often, while none is connected. */
function keepServer(paths: Paths, peers: Peers, giveUp: () => void): void {
  let timer: NodeJS.Timeout | undefined;
  function callAfter(delayMs: number): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (peers.hasServer) return;
      // With the data folder deleted, nothing could ever reach this agent again.
      if (!existsSync(paths.home)) return giveUp();
      try {
        startServer(paths);
      } catch (error) {
        console.error(errorMessage(error));
      }
      callAfter(Math.min(delayMs * 4, LAST_CALL_MS));
    }, delayMs);
  }
  // Until a server has heard from this runner, nobody has been told that the agent started.
  const unclaimed = setTimeout(() => peers.hasServer || giveUp(), LAST_CALL_MS);
  peers.serverLeft.subscribe(() => {
    clearTimeout(unclaimed);
    callAfter(FIRST_CALL_MS);
  });
  callAfter(FIRST_CALL_MS * 4);
}

async function main(): Promise<void> {
  keepCompiledCode();
  const launch = Launch.parse(await json(process.stdin));
  const paths = new Paths(launch.home);
  const driver = driverOf(launch.agent);
  if (!driver) throw new Error(`there is no driver for ${launch.agent}`);
  // Each view's code is loaded only where it is used, since there is a runner for every agent.
  const agent =
    launch.view === 'chat'
      ? new (await import('./chatAgent')).ChatAgent(launch, driver)
      : new (await import('./terminalAgent')).TerminalAgent(launch, driver);
  const peers = new Peers(agent, launch);

  // The socket is the claim on this launch: a second runner, started by a retry, fails here before it starts anything.
  const listener = createServer((socket) => peers.accept(socket));
  await listenOn(listener, paths, paths.runnerSocket(launch.launchId));
  const hooks = await listenForHooks(paths, launch.launchId, (payload) => agent.takeHook(payload));

  const leave = (): void => {
    listener.close();
    hooks.close();
    setTimeout(() => process.exit(), EXIT_GRACE_MS);
  };
  const stopAndLeave = (): void => void agent.stop().then(leave);
  peers.released.subscribe(leave);
  process.on('SIGTERM', stopAndLeave);
  // The agent dies with this process, so a fault here must not end it.
  process.on('uncaughtException', (error) => console.error(error));
  keepServer(paths, peers, stopAndLeave);

  await agent.start({
    hookCommand: hookCommand(paths),
    hookProgram: hookProgram(paths),
    runtime: ownRuntime().folder,
    transcript: paths.transcript(launch.sessionId),
    pathKeeper: pathKeeper(paths),
    requestFolder: paths.requests(launch.sessionId),
    socket: paths.driverSocket(launch.launchId),
    approvedCommands: APPROVED_COMMANDS,
    mcp: launch.mcp
      ? {
          command: process.execPath,
          args: [bundlePath(ownRuntime(), 'mcp')],
          env: { ELECTRON_RUN_AS_NODE: '1' },
          approvedTools: APPROVED_TOOLS,
        }
      : undefined,
  });
}

main().catch((error: unknown) => {
  if (errorCode(error) !== 'EADDRINUSE') console.error(`A runner did not start: ${errorMessage(error)}`);
  process.exit(1);
});
