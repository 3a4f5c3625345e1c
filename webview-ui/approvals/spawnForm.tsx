import type { JSX } from 'preact';
import type { Role, SpawnWish, SubjectOf } from '../../extension/protocol/approval';
import type { ToApprovals } from '../../extension/protocol/webview';
import type { WorktreeMode } from '../../extension/protocol/workflow';
import { Choice, TextField, Tick, Verbatim } from './fields';

const MODES: [WorktreeMode, string][] = [
  ['each', 'One for each session'],
  ['shared', 'One for all'],
  ['none', 'None: all in this directory'],
];

type Agents = Pick<ToApprovals, 'agents'>;

function RoleFields({
  label,
  role,
  agents,
  onChange,
}: Agents & { label: string; role: Role; onChange: (role: Role) => void }): JSX.Element {
  const { agent, model, effort } = role;
  return (
    <div class="row" role="group" aria-label={label}>
      {/* One agent's models and efforts are not another's. */}
      <Choice
        label={label}
        value={agent}
        options={agents.map(({ name, title }) => [name, title])}
        onChange={(other) => onChange({ agent: other, model: '', effort: '' })}
      />
      <TextField
        label="Model"
        value={model}
        placeholder="Default"
        onChange={(value) => onChange({ agent, model: value.trim(), effort })}
      />
      <TextField
        label="Effort"
        value={effort}
        placeholder="Default"
        onChange={(value) => onChange({ agent, model, effort: value.trim() })}
      />
    </div>
  );
}

export function SpawnForm({
  subject: { wish, setup, reach },
  agents,
  onChange,
}: Agents & { subject: SubjectOf<'spawn'>; onChange: (wish: SpawnWish) => void }): JSX.Element {
  const { task, name, cwd, workflow, skipsSetup } = wish;
  const change = (changes: Partial<SpawnWish>): void => onChange({ ...wish, ...changes });
  const mode = wish.worktrees ?? (workflow?.isSplit ? 'each' : 'none');
  return (
    <>
      {reach && <p class="caution">It is in a sandbox, and this would let it {reach}.</p>}
      <TextField isLong label={workflow ? 'Goal' : 'Task'} value={task} onChange={(value) => change({ task: value })} />
      <RoleFields label={workflow ? 'Planner' : 'Agent'} role={wish} agents={agents} onChange={change} />
      {workflow && (
        <RoleFields
          label="Executor"
          role={workflow.executor}
          agents={agents}
          onChange={(executor) => change({ workflow: { ...workflow, executor } })}
        />
      )}
      <div class="row">
        <TextField
          label="Name"
          value={name}
          placeholder={`The start of the ${workflow ? 'goal' : 'task'}`}
          onChange={(value) => change({ name: value })}
        />
        <Choice
          label="View"
          value={wish.view ?? ''}
          options={[
            ...(wish.view ? [] : [['', 'Default'] as ['', string]]),
            ['terminal', 'Terminal'],
            ['chat', 'Chat'],
          ]}
          onChange={(view) => change({ view: view || undefined })}
        />
        {workflow && (
          <Choice label="Worktrees" value={mode} options={MODES} onChange={(worktrees) => change({ worktrees })} />
        )}
      </div>
      <TextField label="Directory" value={cwd} onChange={(value) => change({ cwd: value })} />
      {workflow ? (
        <Tick
          label="Split into tasks that run at the same time, which you confirm first"
          value={workflow.isSplit}
          onChange={(isSplit) => change({ workflow: { ...workflow, isSplit } })}
        />
      ) : (
        <Tick
          label="In a new worktree"
          value={mode !== 'none'}
          onChange={(isOn) => change({ worktrees: isOn ? 'each' : 'none' })}
        />
      )}
      {mode !== 'none' && setup !== null && (
        <div>
          <Tick
            label="Run the project's setup command in a new worktree, outside any sandbox:"
            value={!skipsSetup}
            onChange={(runs) => change({ skipsSetup: !runs })}
          />
          <Verbatim text={setup} />
        </div>
      )}
      {mode !== 'none' && <p class="quiet">A worktree starts from the last commit. Uncommitted edits stay behind.</p>}
    </>
  );
}
