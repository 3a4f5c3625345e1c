import * as vscode from 'vscode';
import { errorMessage } from '../../platform/failures';
import { asObject, asString } from '../../platform/json';
import type { Schedule } from '../../protocol/schedule';
import { localTime } from '../../protocol/wording';
import { userEnvironment } from '../launchContext';
import { inertNotice } from '../notices';
import { agentChoices, folderFor, pickOne } from '../pickers';
import { busy, confirm, type Action, type Parts } from './action';

const TITLE = 'New Schedule';
const TIMES = [
  ['Every weekday at 9:00', '0 9 * * 1-5'],
  ['Every day at 9:00', '0 9 * * *'],
  ['Every night at 3:00', '0 3 * * *'],
  ['Every Monday at 9:00', '0 9 * * 1'],
  ['Every hour', '0 * * * *'],
  ['At other times…', ''],
] as const;

/** Adding, running and removing schedules. */
export function scheduleActions({ connection, model }: Parts): Record<string, Action> {
  const onSchedule =
    (title: string, act: (schedule: Schedule) => unknown): Action =>
    async (node) => {
      const schedule =
        model.schedule(node) ?? (await pickOne(model.schedules, title, ({ name, cron }) => [name, cron]));
      if (schedule) await act(schedule);
    };

  const askFor = (prompt: string, value = ''): Thenable<string | undefined> =>
    vscode.window.showInputBox({ title: TITLE, prompt, value, ignoreFocusOut: true });

  async function newSchedule(node: string | undefined): Promise<void> {
    const cwd = await folderFor(node);
    const agent = cwd && (await pickOne(agentChoices(model), `${TITLE}: Which Agent?`, ({ title }) => [title]));
    const prompt = agent && (await askFor('What should each run do?'));
    const time = prompt && (await pickOne([...TIMES], `${TITLE}: When?`, ([label, cron]) => [label, cron]));
    if (!time) return;
    const usage = 'Minute, hour, day, month and weekday, in the time zone of the machine that the project is on';
    for (let cron = time[1] || (await askFor(usage, '30 8 * * 1-5')); cron;) {
      try {
        const args = [`--cwd=${cwd}`, `--agent=${agent.name}`, '--', cron, prompt];
        const { schedule } = asObject(
          await connection.run('vela schedule add', args, { env: await userEnvironment() }),
        );
        const first = localTime(asString(asObject(schedule).nextRun) ?? 0);
        return void vscode.window.showInformationMessage(`Scheduled. It first runs at ${first}.`);
      } catch (error) {
        // The prompt is not lost to a slip in the expression.
        if (!errorMessage(error).includes('cron expression')) throw error;
        cron = await askFor(inertNotice(errorMessage(error)), cron);
      }
    }
  }

  return {
    newSchedule,
    runSchedule: onSchedule('Run Schedule Now', ({ id }) =>
      busy('Starting', async () => connection.run('vela schedule run', [id], { env: await userEnvironment() })),
    ),
    removeSchedule: onSchedule('Remove Schedule', async ({ id, name }) => {
      if (await confirm(`Remove the schedule “${name}”?`, 'The sessions of its runs stay.', 'Remove'))
        await connection.run('vela schedule remove', [id]);
    }),
  };
}
