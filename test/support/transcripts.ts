import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** Writes a conversation as Claude Code does. A step is a prompt, `{ answer }` or `{ run, output }`. */
export function claudeTranscript(home, cwd, { id = randomUUID() as string, time = Date.now() } = {}) {
  const path = join(home, '.claude', 'projects', cwd.replace(/[^a-z0-9]/gi, '-'), `${id}.jsonl`);
  mkdirSync(dirname(path), { recursive: true });
  let uuid = null;
  const record = (type, content) => ({
    parentUuid: uuid,
    isSidechain: false,
    type,
    message:
      type === 'user'
        ? { role: type, content }
        : { id: `msg_${time}`, role: type, model: 'claude', content, usage: { input_tokens: 10, output_tokens: 5 } },
    uuid: (uuid = randomUUID()),
    timestamp: new Date(time++).toISOString(),
    cwd,
    sessionId: id,
  });
  const recordsOf = (step) => {
    if (typeof step === 'string' || Array.isArray(step)) return [record('user', step)];
    if ('answer' in step) return [record('assistant', [{ type: 'text', text: step.answer }])];
    const call = `toolu_${randomUUID()}`;
    return [
      record('assistant', [{ type: 'tool_use', id: call, name: 'Bash', input: { command: step.run } }]),
      record('user', [{ type: 'tool_result', tool_use_id: call, content: step.output }]),
    ];
  };
  const transcript = {
    id,
    path,
    add(...steps) {
      appendFileSync(path, jsonLines(steps.flatMap(recordsOf)));
      return transcript;
    },
  };
  return transcript;
}
