import { resolve } from 'node:path';
import { entryFrom } from '../knowledge/entries';
import type { Place } from '../knowledge/graphs';
import { idFrom } from '../knowledge/memories';
import { plainText } from '../platform/plainText';
import { reviewFailed } from '../protocol/errors';
import { shortId } from '../protocol/wording';
import { Need, velaCommand, type Command } from './command';
import type { Host } from './host';
import { graphLine, statusText, vaultLine, type KnowledgeStatus } from './knowledge/knowledgeText';
import { flag, optional, required, session } from './parameters';
import { withProgress } from './progress';
import { environmentOfAnyone } from './requester';

// `vela kb`: what changes the knowledge base. `vkb` only reads it.

const STATUS_PATIENCE_MS = 500;
const LONGEST_WAIT_MS = 2 ** 31 - 1;

const folder = optional('[folder]', 'a folder of the project; the current one by default');

export async function knowledgeStatus(place: Place, { graphs, memories, vaults }: Host): Promise<KnowledgeStatus> {
  await vaults.refresh(STATUS_PATIENCE_MS);
  return {
    graph: graphs.status(place),
    memories: memories.count,
    vaults: vaults.all().map((each) => vaults.status(each)),
  };
}

const enable = velaCommand({
  name: 'vela kb enable',
  summary: "Index this project's code. Unless codegraph is on PATH, it is first installed with npm (about 300 MB).",
  parameters: { folder },
  examples: ['vela kb enable'],
  async run(input, context) {
    const { host, request } = context;
    const place = await host.graphs.placeOf(resolve(request.cwd, input.folder ?? ''));
    await withProgress(context, () => graphLine(host.graphs.status(place)), host.graphs.enable(place, request.env));
    return { graph: host.graphs.status(place) };
  },
  text: ({ graph }) => plainText(graphLine(graph)),
});

const disable = velaCommand({
  name: 'vela kb disable',
  summary: "Stop indexing this project's code, and delete the index of each of its checkouts.",
  parameters: { folder },
  examples: ['vela kb disable'],
  async run(input, { host: { graphs }, request }) {
    const place = await graphs.placeOf(resolve(request.cwd, input.folder ?? ''));
    await graphs.disable(place.project);
    return { graph: graphs.status(place) };
  },
  text: ({ graph }) => plainText(`The code graph of ${graph.project} is off.`),
});

const status = velaCommand({
  name: 'vela kb status',
  summary: 'Show the state of the code graph, the memories and the vaults.',
  parameters: { folder },
  examples: ['vela kb status'],
  run: async (input, { host, request }) =>
    knowledgeStatus(await host.graphs.placeOf(resolve(request.cwd, input.folder ?? '')), host),
  text: (result) => plainText(statusText(result)),
});

const addVault = velaCommand({
  name: 'vela kb add-vault',
  summary: 'Index a folder of Markdown notes, such as an Obsidian vault. Nothing in it is ever changed.',
  parameters: { folder: required('<folder>', 'the top of the vault') },
  examples: ['vela kb add-vault ~/Notes'],
  async run(input, context) {
    const { vaults } = context.host;
    const vault = vaults.add(resolve(context.request.cwd, input.folder));
    await withProgress(context, () => vaultLine(vaults.status(vault)), vaults.refresh(LONGEST_WAIT_MS, context.abort));
    return { vault: vaults.status(vault) };
  },
  text: ({ vault }) => plainText(`Added the vault ${vaultLine(vault)}`),
});

const removeVault = velaCommand({
  name: 'vela kb remove-vault',
  summary: 'Take a vault out of the index. Its files stay.',
  parameters: { vault: required('<vault>', 'its id or its folder') },
  examples: ['vela kb remove-vault notes'],
  async run(input, { host: { vaults }, request }) {
    const vault = vaults.require(input.vault, request.cwd);
    await vaults.remove(vault);
    return { vault: { id: vault.id, folder: vault.folder } };
  },
  text: ({ vault }) => plainText(`Removed the vault ${vault.id}. ${vault.folder} is untouched.`),
});

const remember = velaCommand({
  name: 'vela kb remember',
  summary: 'Write a memory in Markdown: the title on its first line, and any tags in front matter.',
  parameters: {
    markdown: optional('[markdown]', 'read from stdin if left out'),
    id: optional('--id <id>', 'revise this memory instead'),
    project: optional('--project <folder>', 'the project that a new one is about; this one by default'),
  },
  examples: ['vela kb remember "Deploys need the VPN"', 'vela kb remember --id 1a2b3c4d5e6f < queue.md'],
  async run(input, { host: { memories, graphs, markdown }, request }) {
    const text = input.markdown === undefined || input.markdown === '-' ? request.stdin : input.markdown;
    if (text === undefined) throw new Need({ type: 'need-stdin' });
    const { project } = await graphs.placeOf(resolve(request.cwd, input.project ?? ''));
    const id = input.id === undefined ? idFrom(request.id) : memories.require(input.id).id;
    return {
      memory: memories.describe(memories.write(id, entryFrom(markdown().readDocument(Buffer.from(text))), project)),
    };
  },
  text: ({ memory }) => `Saved ${memory.id} ${memory.title}`,
});

const forget = velaCommand({
  name: 'vela kb forget',
  summary: 'Delete a memory with all its revisions.',
  parameters: { id: required('<id>', 'as "vkb memories" prints it') },
  examples: ['vela kb forget 1a2b3c4d5e6f'],
  run(input, { host: { memories } }) {
    const memory = memories.describe(memories.require(input.id));
    memories.remove(memory.id);
    return { memory };
  },
  text: ({ memory }) => `Deleted ${memory.id} ${memory.title}`,
});

const review = velaCommand({
  name: 'vela kb review',
  summary: 'Have an agent with no tools draw memories from a session, in the background. It spends tokens.',
  parameters: {
    session,
    agent: optional('--agent <name>', "the reviewer; vela.dreaming.agent, else the session's own"),
    wait: flag('--wait', 'wait for its end, and list the entries'),
  },
  examples: ['vela kb review "fix login" --wait'],
  async run({ session: reference, agent, wait }, context) {
    const { host, caller, request, abort } = context;
    const { reviews, catalogue, sessions } = host;
    // The review's name holds its source's, so on a retry a part of that would match both.
    const source = catalogue.resolve(reviews.get(sessions.createdBy(request.id)?.id)?.sourceId ?? reference, caller);
    const begun = await reviews.begin(source, {
      requestId: request.id,
      agent,
      env: await environmentOfAnyone(context),
    });
    if (wait) await sessions.changed.until(() => !reviews.isUnderWay(begun.id), LONGEST_WAIT_MS, abort);
    const result = reviews.status(reviews.get(begun.id) ?? begun);
    if (result.state === 'failed' || result.state === 'cancelled')
      context.failWith(reviewFailed(result.outcome ?? 'it was cancelled'));
    return { review: result };
  },
  text: ({ review: { id, state, outcome, memories } }) =>
    state === 'running'
      ? `The review is under way as the session ${shortId(id)}. "vela sessions stop ${shortId(id)}" cancels it.`
      : state === 'done'
        ? [`Reviewed: ${outcome}.`, ...memories.map((memory) => `  ${memory.id} ${memory.title}`)].join('\n')
        : '',
});

export const kbCommands: Command[] = [enable, disable, status, addVault, removeVault, remember, forget, review];
