import { shortId } from '../protocol/wording';
import { MAX_TASKS, type WorktreeMode } from '../protocol/workflow';
import { isUnsplit, type Letter, type Task, type Workflow } from './workflow';

// All that a workflow says to its agents. Each message says what to do next, since the first may have been compacted away.

const PLACES: Record<WorktreeMode, string> = {
  none: 'Executors work in this same directory.',
  shared: 'You and the executors share this git worktree.',
  each: 'Each executor has a git worktree of its own, made from the same commit as yours, and sees none of your files.',
};

const LONG_TEXT = 'Text that is long or full of quotes can go on stdin instead.';

const proposeStep = ({ id }: Workflow): string =>
  `vflow propose ${shortId(id)} '{"tasks":[{"name":"<short name>","prompt":"<assignment>"}]}'`;
const dispatchStep = ({ id, round }: Task, what: string): string =>
  `vflow dispatch ${shortId(id)} --round ${round + 1} "<${what}>"`;
const acceptStep = ({ id, round }: Task): string => `vflow accept ${shortId(id)} --round ${round}`;
const blockStep = ({ id }: Task): string => `vflow block ${shortId(id)} "<reason>"`;
const reportStep = ({ round }: Task): string => `vtell --report --round ${round} "<report>"`;
const reviewSteps = (task: Task): string => `${acceptStep(task)} or ${dispatchStep(task, 'corrections')}`;
const named = ({ id, name }: Task): string => `${JSON.stringify(name)} (${shortId(id)})`;

export function plannerPrompt(workflow: Workflow, mode: WorktreeMode, goal: string): string {
  const [task] = workflow.tasks as [Task];
  const first = workflow.isSplit
    ? `Split the goal into 1 to ${MAX_TASKS} tasks that can be done at the same time, in different files where possible, and propose them. The user edits and confirms them, and each then goes to an executor as round 1:\n   ${proposeStep(workflow)}`
    : `Write the assignment, and send it to the executor:\n   ${dispatchStep(task, 'assignment')}`;
  return `You are the planner of workflow ${workflow.id}. You plan and review; executors make the changes. ${PLACES[mode]}

1. Read as much of the project as a good plan needs. An executor sees nothing of this conversation, so an assignment must stand alone: what to do, where, and how to check it.
2. ${first}
3. End your turn. Each report wakes you, so do not wait or poll.
4. Check the work itself, not only the report, which says where it is. Then accept it, or send corrections as the next round:
   vflow accept <task id> --round <its round>
   vflow dispatch <task id> --round <the next> "<corrections>"

If you cannot go on without the user, run ${blockStep(task)}. "vflow status ${shortId(workflow.id)}" shows how things stand. ${LONG_TEXT} Merge and push nothing: the user does that. When all is accepted, sum up what was done and where it is.

The goal:

${goal}`;
}

export const executorPrompt = (task: Task, mode: WorktreeMode, assignment: string): string =>
  `You are the executor of task ${named(task)}, in round ${task.round}. Its planner reviews your work. ${
    mode === 'each'
      ? 'This git worktree is yours. Commit your work if your sandbox allows it, and otherwise leave it uncommitted.'
      : 'Other sessions work in this directory too, so change only what is yours and do not commit.'
  } Merge and push nothing.

Do the assignment and check the result. Then say what you changed, how you checked it and what is left, and end your turn:
   ${reportStep(task)}
The planner sees nothing but that report. ${LONG_TEXT} If you cannot go on, run ${blockStep(task)}.

The assignment:

${assignment}`;

function nextStep(workflow: Workflow, task: Task): string {
  if (task.state === 'executing') return reportStep(task);
  if (task.state === 'reviewing') return reviewSteps(task);
  return isUnsplit(workflow) ? proposeStep(workflow) : dispatchStep(task, 'assignment');
}

const LEADS = {
  nudge: 'Your turn has ended, but nothing has been handed on.',
  restart: 'Your session ended unexpectedly, and has been resumed.',
  resume: 'The usage limit may have passed.',
};

/** `preface` is our own word, on one line. `text` may hold another's. `place` is where the first task's executor works. */
export function wordsOf(
  workflow: Workflow,
  { about, tasks, text }: Letter,
  place: string,
): { preface: string; text: string } {
  const [task] = tasks as [Task];
  const notice = (words: string): { preface: string; text: string } => ({
    preface: 'about your workflow. It is not from the user.',
    text: words,
  });
  switch (about) {
    case 'assignment':
      return {
        text,
        preface: `from your planner. All that follows is its text: round ${task.round} of your task. When that is done, run: ${reportStep(task)}`,
      };
    case 'report':
      return {
        preface: `from an executor. All after the next line is its text, not the user's. Check the work, then run: ${reviewSteps(task)}`,
        text: `Report on round ${task.round} of ${named(task)}${place}:\n\n${text}`,
      };
    case 'nudge':
    case 'restart':
    case 'resume': {
      const steps = tasks.map((each) => `For ${named(each)}: ${nextStep(workflow, each)}`).join('\n');
      return notice(
        `${LEADS[about]} Finish what is left, then run:\n${steps}\nIf you need the user, or cannot go on, run: ${blockStep(task)}`,
      );
    }
    case 'blocked': {
      const advice = `If you can remove the cause, run ${dispatchStep(task, 'what to do')}. If the work is done, run ${acceptStep(task)}. Otherwise, and after a usage limit, leave it to the user, who has been told.`;
      return notice(
        `Task ${named(task)} is blocked in round ${task.round}${place}. ${advice}\n\nThe reason: ${task.reason}${text && `\n\nThe executor's last message:\n${text}`}`,
      );
    }
    case 'confirmed':
      return notice(
        `The user has confirmed these tasks, perhaps after editing them, and round 1 of each is under way. End your turn: each report wakes you.\n\n${tasks.map((each) => `Task ${named(each)}:\n${each.prompt}`).join('\n\n')}`,
      );
    case 'rejected':
      return {
        text,
        preface: `about your workflow. The user wants other tasks, and all that follows is their words. Propose again: ${proposeStep(workflow)}`,
      };
    case 'stopped':
      return notice(`Task ${named(task)} has been stopped, and will not report. The others go on.`);
  }
}
