import type { JSX } from 'preact';
import type { SubjectOf } from '../../extension/protocol/approval';
import { MAX_TASKS, type ProposedTask } from '../../extension/protocol/workflow';
import { TextField } from './fields';

type Tasks = SubjectOf<'tasks'>;

export function TasksForm({ subject, onChange }: { subject: Tasks; onChange: (subject: Tasks) => void }): JSX.Element {
  const { about, tasks, feedback } = subject;
  const replace = (at: number, ...by: ProposedTask[]): void =>
    onChange({ ...subject, tasks: tasks.toSpliced(at, 1, ...by) });
  return (
    <>
      <p class="quiet">{about}</p>
      {tasks.map((task, at) => (
        <div class="task" role="group" aria-label={`Task ${at + 1}`}>
          <div class="row">
            <TextField label={`Task ${at + 1}`} value={task.name} onChange={(name) => replace(at, { ...task, name })} />
            <button class="link" disabled={tasks.length === 1} onClick={({ detail }) => detail <= 1 && replace(at)}>
              Remove
            </button>
          </div>
          <TextField
            isLong
            label="Assignment"
            value={task.prompt}
            onChange={(prompt) => replace(at, { ...task, prompt })}
          />
        </div>
      ))}
      <div>
        <button
          class="link"
          disabled={tasks.length >= MAX_TASKS}
          onClick={() => replace(tasks.length, { name: '', prompt: '' })}
        >
          Add a task
        </button>
      </div>
      <TextField
        label="Or have the planner think again"
        value={feedback}
        placeholder="What should be different?"
        onChange={(value) => onChange({ ...subject, feedback: value })}
      />
    </>
  );
}
