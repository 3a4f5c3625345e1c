import { asObject, type JsonObject } from '../../platform/json';

/** The commands that Codex has running, which may outlast their turn. */
export class RunningCommands {
  /** Codex's id for the process, by item. */
  readonly processes = new Map<unknown, unknown>();

  constructor(private readonly onChange: (hasAny: boolean) => void) {}

  take({ method, params }: JsonObject): void {
    const { type, id, processId } = asObject(asObject(params).item);
    if (type !== 'commandExecution') return;
    if (method === 'item/started' && processId) this.processes.set(id, processId);
    if (method === 'item/completed') this.processes.delete(id);
    this.onChange(this.processes.size > 0);
  }
}
