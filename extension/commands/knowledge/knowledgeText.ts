import type { Note } from '../../knowledge/notes';
import { plural } from '../../platform/plainText';
import type { GraphStatus } from '../../protocol/graph';
import type { Memory, MemoryHits, MemorySummary, NoteHits, VaultStatus } from '../../protocol/knowledge';
import { shownArgument } from '../../protocol/variables';
import { graphText, localTime, REVISED_BY, shortId, vaultText } from '../../protocol/wording';
import { cutLine } from './codeText';

const NARROW = 'Add words, or raise --limit.';

export interface KnowledgeStatus {
  graph: GraphStatus;
  memories: number;
  vaults: VaultStatus[];
}

const tagged = (title: string, tags: string[]): string => [title, ...tags.map((tag) => `#${tag}`)].join(' ');
const field = (name: string, values: string[]): string[] =>
  values.length > 0 ? [`${name}: ${values.join(', ')}`] : [];

function sourceLine({ source }: MemorySummary): string[] {
  if (!source) return [];
  const { id, name, messages } = source;
  const range = messages.length > 0 ? ` --range ${Math.min(...messages)}:${Math.max(...messages) + 1}` : '';
  return [`From “${name}”: vrefer ${shortId(id)}${range}`];
}

export const memoriesText = ({ total, results }: MemoryHits): string =>
  [
    ...results.map((memory) =>
      [`${memory.id} ${tagged(memory.title, memory.tags)}`, memory.excerpt, ...sourceLine(memory)]
        .filter(Boolean)
        .join('\n  '),
    ),
    ...cutLine(results.length, total, NARROW),
  ].join('\n') || 'no matches';

export const memoryText = (memory: Memory): string =>
  [
    tagged(memory.title, memory.tags),
    ...sourceLine(memory),
    ...field('Project', memory.project ? [memory.project] : []),
    ...field(
      'Revisions',
      memory.revisions.map(({ by, at }) => `${REVISED_BY[by]} ${localTime(at)}`),
    ),
    '',
    memory.body,
  ].join('\n');

export const notesText = ({ total, results, notices }: NoteHits): string =>
  [
    ...results.map(
      ({ vault, path, title, tags, excerpt }) => `${vault} ${shownArgument(path)} ${tagged(title, tags)}\n  ${excerpt}`,
    ),
    ...(results.length === 0 ? ['no matches'] : cutLine(results.length, total, NARROW)),
    ...notices,
  ].join('\n');

export const noteText = ({
  vault,
  path,
  title,
  tags,
  aliases,
  outline,
  links,
  backlinks,
  text,
  notices,
}: Note): string =>
  [
    `${vault} ${shownArgument(path)} ${tagged(title, tags)}`,
    ...field('Aliases', aliases),
    ...field(
      'Outline',
      outline.map((heading) => `${'#'.repeat(heading.level)} ${heading.text} (line ${heading.line})`),
    ),
    ...field('Links', [...new Set(links.map((link) => link.path ?? `${link.target} (no such note)`))]),
    ...field('Backlinks', backlinks),
    ...notices,
    '',
    text.replace(/^\n+/, ''),
  ].join('\n');

export const graphLine = (graph: GraphStatus): string =>
  `Code graph of ${graph.checkout}: ${graph.problem ?? graphText(graph)}` +
  (graph.state === 'off' ? '. The user turns it on with "vela kb enable".' : '');

export const vaultLine = (vault: VaultStatus): string => `${vault.id} (${vault.folder}): ${vaultText(vault)}`;

export const statusText = ({ graph, memories, vaults }: KnowledgeStatus): string =>
  [
    graphLine(graph),
    plural(memories, 'memory', 'memories'),
    ...vaults.map((vault) => `Vault ${vaultLine(vault)}`),
    ...(vaults.length === 0 ? ['No vaults of notes. The user adds one with "vela kb add-vault <folder>".'] : []),
  ].join('\n');
