import { readerOf } from '../agents';
import { readingProblem, type Conversation } from '../conversations/conversations';
import { plainText, plural } from '../platform/plainText';
import { existingFolder, projectOf } from '../sessions/projects';
import { velaCommand } from './command';
import { flag } from './parameters';
import { showProgress } from './progress';

const MAX_SKIPPED_SHOWN = 20;

export const importHistory = velaCommand({
  name: 'vela import',
  summary: "Index the agents' existing conversations of this project, and keep up with them from now on.",
  parameters: { all: flag('--all', 'every project that is not in vela.history.exclude') },
  examples: ['vela import', 'vela import --all'],

  async run({ all }, context) {
    const { host, request } = context;
    const { history, indexer, conversations } = host;
    const project = all ? undefined : await projectOf(await existingFolder(request.cwd));
    let progress = (): string => 'Looking for conversations';
    const stopProgress = showProgress(context, () => progress());
    try {
      const { taken, excluded } = await history.import(project, request.env);
      const read = (): Conversation[] => [...taken].flatMap((number) => conversations.get(number) ?? []);
      const messages = (): number => read().reduce((total, { count }) => total + count, 0);
      progress = () =>
        `Read ${Math.max(0, taken.size - indexer.backlog)} of ${plural(taken.size, 'conversation')}, ${plural(messages(), 'message')}`;
      await Promise.all([...taken].map((number) => indexer.whenRead(number)));

      const agents: Record<string, number> = {};
      for (const { agent, count } of read()) if (count > 0) agents[agent] = (agents[agent] ?? 0) + 1;
      const skipped = [
        ...read().flatMap((each) =>
          readingProblem(each) ? { agent: each.agent, path: each.path, problem: readingProblem(each) } : [],
        ),
        ...history.unlistedFiles(),
      ];
      return {
        project: project ?? null,
        conversations: read().filter(({ count }) => count > 0).length,
        messages: messages(),
        agents,
        excluded,
        skipped,
      };
    } finally {
      stopProgress();
    }
  },

  text({ project, conversations, messages, agents, excluded, skipped }, _input, style) {
    const byAgent = Object.entries(agents).map(([name, count]) => `${readerOf(name)?.title} ${count}`);
    const found = `${plural(conversations, 'conversation')} with ${plural(messages, 'message')} can be searched (${byAgent.join(', ')}).`;
    const none =
      project === null
        ? 'No conversations were found.'
        : `No conversations of ${plainText(project)} were found. --all takes every project.`;
    return [
      conversations > 0 ? found : none,
      excluded > 0 && `${plural(excluded, 'conversation')} left out by vela.history.exclude.`,
      skipped.length > 0 && style('yellow', `${plural(skipped.length, 'transcript')} could not be read in full:`),
      ...skipped.slice(0, MAX_SKIPPED_SHOWN).map(({ path, problem }) => plainText(`  ${path}: ${problem}`)),
      skipped.length > MAX_SKIPPED_SHOWN && '  --json lists the rest.',
    ]
      .filter(Boolean)
      .join('\n');
  },
});
