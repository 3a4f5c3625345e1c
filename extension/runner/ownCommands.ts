import { randomUUID } from 'node:crypto';
import { asObject, asString, parseJson } from '../platform/json';
import { Paths } from '../platform/paths';
import { askCommand, type Asking } from '../protocol/askCommand';
import type { Launch } from '../protocol/runner';

/** Runs one of our commands in the runner's own session, for the person at its chat. */
export async function runOwn(
  { home, cwd, env }: Launch,
  command: string,
  args: string[],
  asking?: Asking,
): Promise<{ result: unknown; complaint: string }> {
  const request = {
    id: randomUUID(),
    command,
    args: ['--json', ...args],
    cwd,
    env,
    byPerson: true,
    startedAt: Date.now(),
  };
  const frame = await askCommand({ paths: new Paths(home), startOnDemand: true }, request, asking);
  return 'out' in frame
    ? { result: parseJson(frame.out), complaint: frame.err.trim() }
    : { result: undefined, complaint: 'The server did not run it.' };
}

/** `/btw` for an agent that has no side questions of its own. */
export async function askAboutOwn(launch: Launch, question: string): Promise<string> {
  let noted = '';
  const { result, complaint } = await runOwn(launch, 'vrefer', [launch.sessionId, `--ask=${question}`], {
    onProgress: ({ err }) => (noted += err),
  });
  const answer = asString(asObject(result).answer);
  if (answer === undefined) throw new Error(complaint || noted.trim());
  return answer;
}
