import { asObject, asObjects, asString, asStrings, type JsonObject } from '../../platform/json';
import type { ChatState, Option, PickerName } from '../../protocol/chat';

export const PLAN = 'plan';

const SANDBOXES = [
  { id: 'read-only', type: 'readOnly', label: 'Read only', description: 'Asks before any change' },
  { id: 'workspace-write', type: 'workspaceWrite', label: 'Workspace', description: 'Writes in this folder alone' },
  { id: 'danger-full-access', type: 'dangerFullAccess', label: 'Full access', description: 'No sandbox' },
];
const MODES: Option[] = [
  ...SANDBOXES.map(({ id, label, description }) => ({ id, label, description })),
  { id: PLAN, label: 'Plan', description: 'Asks questions and proposes a plan first' },
];

export const SANDBOX_MODES = SANDBOXES.map(({ id }) => id);

/** A thread's model, effort and permissions. Plan mode is apart from the sandbox, and shares its picker. */
export class ChatSettings {
  sandbox: string | null;
  private model: string | null;
  private effort: string | null;
  private isPlanning: boolean;

  constructor(
    thread: JsonObject,
    private readonly models: JsonObject[],
    private readonly config: JsonObject,
  ) {
    this.model = asString(thread.model) ?? null;
    this.effort = asString(thread.reasoningEffort) ?? null;
    this.sandbox = SANDBOXES.find(({ type }) => type === asObject(thread.sandbox).type)?.id ?? null;
    this.isPlanning = asObject(thread.collaborationMode).mode === PLAN;
  }

  get pickers(): Pick<ChatState, PickerName> {
    const models = this.models.map(({ model, displayName, description }) => ({
      id: String(model),
      label: String(displayName),
      description: asString(description),
    }));
    const effort = this.effort ?? asString(this.entryOf(this.model).defaultReasoningEffort) ?? null;
    return {
      model: { current: this.model, options: models },
      effort: { current: effort, options: this.effortsOf(this.model) },
      permissionMode: { current: this.isPlanning ? PLAN : this.sandbox, options: MODES },
    };
  }

  /** Has `update` make the change. Returns what a later launch should be given. */
  async choose(
    picker: PickerName,
    option: string,
    update: (params: JsonObject) => Promise<unknown>,
  ): Promise<Partial<Record<PickerName, string | null>>> {
    const model = picker === 'model' ? option : this.model;
    const isEffortKept = picker !== 'model' || this.effortsOf(model).some(({ id }) => id === this.effort);
    const effort = picker === 'effort' ? option : isEffortKept ? this.effort : null;
    const isPlanning = picker === 'permissionMode' ? option === PLAN : this.isPlanning;
    const sandbox = picker === 'permissionMode' && !isPlanning ? option : this.sandbox;
    const isNewSandbox = sandbox !== this.sandbox;
    await update({
      // It carries the model and the effort, and outranks them.
      collaborationMode: { mode: isPlanning ? PLAN : 'default', settings: { model, reasoning_effort: effort } },
      ...(isNewSandbox && { sandboxPolicy: this.policyOf(option) }),
    });
    Object.assign(this, { model, effort, isPlanning, sandbox });
    if (picker !== 'permissionMode') return { [picker]: option, effort };
    return isNewSandbox ? { permissionMode: sandbox } : {};
  }

  private entryOf(model: string | null): JsonObject {
    return this.models.find((each) => each.model === model) ?? {};
  }

  private effortsOf(model: string | null): Option[] {
    return asObjects(this.entryOf(model).supportedReasoningEfforts).map(({ reasoningEffort: id, description }) => ({
      id: String(id),
      label: String(id),
      description: asString(description),
    }));
  }

  private policyOf(mode: string): JsonObject {
    const type = SANDBOXES.find(({ id }) => id === mode)?.type;
    const configured = asObject(this.config.sandbox_workspace_write);
    if (type !== 'workspaceWrite') return { type };
    return {
      type,
      writableRoots: asStrings(configured.writable_roots),
      networkAccess: configured.network_access === true,
      excludeTmpdirEnvVar: configured.exclude_tmpdir_env_var === true,
      excludeSlashTmp: configured.exclude_slash_tmp === true,
    };
  }
}
