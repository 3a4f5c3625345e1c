import { shellQuote } from '../../extension/protocol/variables';

/**
 * A script for the model that plays a workflow's roles from their instructions alone.
 * An assignment is a shell command, after which the executor reports; or one of the model's own lines, such as `limit:`.
 */
export function playRoles({
  tasks = [],
  assignment = '',
  review = (report: any): string | undefined => void report,
  told = (words: string): string | undefined => void words,
}) {
  return ({ prompt, whole }) => {
    const [, workflow] = /^You are the planner of workflow (\S+)\./.exec(prompt) ?? [];
    if (workflow)
      return prompt.includes('vflow propose')
        ? `run: vflow propose ${workflow} ${shellQuote(JSON.stringify({ tasks }))}`
        : `run: vflow dispatch ${workflow} --round 1 ${shellQuote(assignment)}`;

    const [, round, name, id] = /^Report on round (\d+) of "(.*)" \((\w+)\)/.exec(prompt) ?? [];
    const corrections = id && review({ name, round: Number(round), prompt });
    if (corrections?.startsWith('hold:')) return corrections;
    if (corrections) return `run: vflow dispatch ${id} --round ${Number(round) + 1} ${shellQuote(corrections)}`;
    if (id) return `run: vflow accept ${id} --round ${round}`;

    if (/^\[Vela message \w+ about your workflow/m.test(whole)) return told(prompt) ?? 'say: Noted';
    const [, report] = /(vtell --report --round \d+) "<report>"/.exec(whole) ?? [];
    const work = prompt.replace(/^You are the executor[^]*?The assignment:\n\n/, '');
    if (!report || /^[a-z]+:/.test(work)) return work;
    return `run: ${work} && echo "It is done" | ${report}`;
  };
}

/** Three tasks, of which the third needs a second round. The first two collide once the user has edited the second. */
export const THREE_TASKS = {
  tasks: [
    { name: 'CSV export', prompt: 'echo csv > csv.txt && echo csv > formats.txt' },
    { name: 'JSON export', prompt: 'echo json > json.txt' },
    { name: 'XML export', prompt: 'echo draft > xml.txt' },
  ],
  review: ({ name, round }) => (name === 'XML export' && round === 1 ? 'echo xml > xml.txt' : undefined),
};
export const EDITED_PROMPT = 'echo json > json.txt && echo json > formats.txt';
