import * as z from 'zod/mini';
import { nameFrom } from '../conversations/revision';
import { errorMessage } from '../platform/failures';
import { usage } from '../protocol/errors';
import { MAX_TELL_BYTES } from '../protocol/mail';
import { MAX_TASKS, ProposedTask } from '../protocol/workflow';

const SHAPE = '{"tasks":[{"name":"…","prompt":"…"}]}';

/** The tasks as they will be used. It throws for any that could not be sent. */
export function checkTasks(tasks: ProposedTask[]): ProposedTask[] {
  if (tasks.length < 1 || tasks.length > MAX_TASKS)
    throw usage(`There must be 1 to ${MAX_TASKS} tasks, not ${tasks.length}.`);
  return tasks.map(({ name, prompt }, index) => {
    const problem =
      (!nameFrom(name) && 'has no name') ||
      (!prompt.trim() && 'has no prompt') ||
      (prompt.includes('\0') && 'is not text') ||
      (Buffer.byteLength(prompt) > MAX_TELL_BYTES && `is over ${MAX_TELL_BYTES} bytes`);
    if (problem) throw usage(`Task ${index + 1} ${problem}.`);
    return { name: nameFrom(name), prompt };
  });
}

export function readProposal(text: string): ProposedTask[] {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw usage(`the proposal is not JSON (${errorMessage(error)}). Write it as ${SHAPE}.`);
  }
  const checked = z.object({ tasks: z.array(ProposedTask) }).safeParse(value);
  if (checked.success) return checkTasks(checked.data.tasks);
  const place = checked.error.issues[0]?.path.map(String).join('.') || 'the proposal';
  throw usage(`${place} is missing or of the wrong type. Write the proposal as ${SHAPE}.`);
}
