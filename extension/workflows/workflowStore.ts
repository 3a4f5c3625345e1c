import { isPrefixOf } from '../platform/references';
import { unknownWorkflow } from '../protocol/errors';
import type { WorktreeMode } from '../protocol/workflow';
import type { AgentFields } from '../sessions/launcher';
import { Records } from '../store/records';
import type { Store } from '../store/store';
import type { Source } from '../worktrees/worktreeStore';
import { rolesOf, type Task, type Workflow } from './workflow';

export interface WorkflowRecord extends Workflow {
  name: string;
  mode: WorktreeMode;
  /** As they were checked and agreed to at the start. */
  executor: AgentFields;
  source: Source | null;
  setup: string | null;
  /** A digest of each step that has been taken, by its id. */
  steps: Record<string, string>;
}

export class WorkflowStore extends Records<string, WorkflowRecord> {
  private byRole: Map<string, string> | undefined;

  constructor(store: Store) {
    super(store, { name: 'workflows', key: 'id', keyOf: ({ id }) => id });
    this.changed.subscribe(() => (this.byRole = undefined));
  }

  /** The one in which the session is the planner or an executor. */
  of(sessionId: string): WorkflowRecord | undefined {
    this.byRole ??= new Map(this.all().flatMap((workflow) => rolesOf(workflow).map((role) => [role, workflow.id])));
    return this.get(this.byRole.get(sessionId));
  }

  /** By a workflow's or a task's id, or the start of one. A split workflow's own id names no task. */
  find(reference: string): { workflow: WorkflowRecord; task: Task | undefined } | undefined {
    const isNamed = ({ id }: { id: string }): boolean => isPrefixOf(reference, id);
    const workflow = this.all().find((each) => isNamed(each) || each.tasks.some(isNamed));
    return workflow && { workflow, task: workflow.tasks.find(isNamed) };
  }

  require(reference: string): NonNullable<ReturnType<WorkflowStore['find']>> {
    const found = this.find(reference);
    if (!found) throw unknownWorkflow(reference);
    return found;
  }
}
