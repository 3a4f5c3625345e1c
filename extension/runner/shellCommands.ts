import { randomUUID } from 'node:crypto';
import { inUserShell } from '../platform/shell';
import type { Asking } from '../protocol/askCommand';
import { JobReport } from '../protocol/job';
import type { Launch } from '../protocol/runner';
import { jobOutcome } from '../protocol/wording';
import type { ChatLog } from './chatLog';
import { runOwn } from './ownCommands';

const REFRESH_MS = 300;
const LINES = ['--lines', '2000'];
const A_WEEK_S = '604800';

/** What a person runs from a chat with `!` and `!!`. Each is a job like any other, and is shown here as it runs. */
export class ShellCommands {
  /** The labels of those that run, by item. */
  private readonly labels = new Map<string, string>();

  constructor(
    private readonly launch: Launch,
    private readonly log: ChatLog,
  ) {}

  /** Resolves with an account of it for the agent. */
  async run(command: string, isShared: boolean): Promise<string> {
    const { log } = this;
    const { env } = this.launch;
    const item = { id: log.newId(), kind: 'shell', command, isShared } as const;
    const label = `${/\w{1,20}/.exec(command)?.[0] ?? 'shell'}-${randomUUID().slice(0, 5)}`;
    const show = ({ tail }: JobReport): void => {
      const shown = log.get(item.id)?.text ?? '';
      if (!this.labels.has(item.id)) return;
      if (tail.startsWith(shown)) log.append(item.id, tail.slice(shown.length));
      else log.put({ ...item, text: tail, status: 'running' });
      refresh();
    };
    // A look that fails is made good by the job's own report.
    const refresh = (): void =>
      void setTimeout(
        () => void (this.labels.has(item.id) && this.vrun(['--output', label]).then(show, refresh)),
        REFRESH_MS,
      );

    log.put({ ...item, text: '', status: 'running' });
    this.labels.set(item.id, label);
    try {
      const args = ['--background', '-t', A_WEEK_S, ...LINES, label, ...inUserShell(command, env)];
      const report = await this.vrun(args, { onJobStarted: refresh });
      const { tail: text, exitCode } = report;
      log.put({ ...item, text, exitCode: exitCode ?? undefined, status: exitCode === 0 ? 'done' : 'failed' });
      return `I ran this command:\n$ ${command}\nThe job ${jobOutcome(report)}${text ? `, and printed:\n${text}` : '.'}`;
    } catch (error) {
      log.put({ ...item, text: '', status: 'failed' });
      throw error;
    } finally {
      this.labels.delete(item.id);
    }
  }

  has(itemId: string): boolean {
    return this.labels.has(itemId);
  }

  async stop(itemId: string): Promise<void> {
    await this.vrun(['--kill', this.labels.get(itemId) ?? '']);
  }

  private async vrun(args: string[], asking?: Asking): Promise<JobReport> {
    const { result, complaint } = await runOwn(this.launch, 'vrun', args, asking);
    const report = JobReport.safeParse(result).data;
    if (!report) throw new Error(complaint);
    return report;
  }
}
