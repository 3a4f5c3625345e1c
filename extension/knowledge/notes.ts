import { maskCredentials } from '../platform/credentials';
import { errorMessage } from '../platform/failures';
import type { JsonObject } from '../platform/json';
import { plural } from '../platform/plainText';
import { unknownNote } from '../protocol/errors';
import type { NoteHits } from '../protocol/knowledge';
import type { Store } from '../store/store';
import type { Markdown } from './loadMarkdown';
import type { Document, Link } from './markdown';
import { titleOf, type IndexedNote, type NoteIndex } from './noteIndex';
import { rank } from './ranking';
import { MAX_NOTE_BYTES, readNoteFile } from './vaultFiles';
import type { Vault, Vaults } from './vaults';

const INDEXING_PATIENCE_MS = 3000;

export interface Note extends IndexedNote, Pick<Document, 'aliases' | 'outline' | 'text'> {
  properties: JsonObject;
  /** `path` is null for a link to no note of this vault. */
  links: (Link & { path: string | null })[];
  backlinks: string[];
  notices: string[];
}

interface Parts {
  store: Store;
  index: NoteIndex;
  vaults: Vaults;
  markdown: Markdown;
}

/** Searches and reads notes. Their text always comes from the files. */
export class Notes {
  constructor(private readonly parts: Parts) {}

  async search(query: string, limit: number): Promise<NoteHits> {
    const { store, index, vaults, markdown } = this.parts;
    await vaults.refresh(INDEXING_PATIENCE_MS);
    const all = vaults.all();
    const notices = all.flatMap((vault) => this.noticesOf(vault));
    const { total, rows, excerpt } = rank(store, 'note_words', query, limit);
    const results = rows.flatMap((row) => {
      const note = index.at(row);
      const vault = all.find(({ id }) => id === note?.vault);
      try {
        const file = note && vault && readNoteFile(vault.folder, note.path);
        // The title is shown already.
        return file
          ? {
              ...note,
              excerpt: excerpt(
                markdown()
                  .readText(file.bytes)
                  .replace(/^\s*# .*\n/, ''),
              ),
            }
          : [];
      } catch (error) {
        notices.push(errorMessage(error));
        return [];
      }
    });
    return { total: total - (rows.length - results.length), results, notices };
  }

  /** `written` is its path, with or without the ending, or whatever a wiki link would call it. */
  async read(vault: Vault, written: string): Promise<Note> {
    const { index, vaults, markdown } = this.parts;
    const { id, folder } = vault;
    await vaults.refresh(INDEXING_PATIENCE_MS);
    const file =
      readNoteFile(folder, written) ?? readNoteFile(folder, index.resolve(id, '', written) ?? `./${written}.md`);
    if (!file) throw unknownNote(id, written);
    const { path } = file;
    const document = markdown().readDocument(file.bytes);
    const { tags, aliases, properties, outline, links, text, problem } = document;
    return {
      ...{ vault: id, path, title: titleOf(path, document), tags, aliases, properties, outline },
      links: links.map((link) => ({ ...link, path: index.resolve(id, path, link.target) })),
      backlinks: index.backlinks(id, path),
      text: maskCredentials(text),
      notices: [
        ...(file.isCut ? [`Only its first ${MAX_NOTE_BYTES / 1024 / 1024} MB are read.`] : []),
        ...(problem ? [`In ${path}, ${problem}.`] : []),
        ...this.noticesOf(vault),
      ],
    };
  }

  private noticesOf(vault: Vault): string[] {
    const { vaults } = this.parts;
    const [pending, problem] = [vaults.pendingIn(vault), vaults.problemOf(vault)];
    return [
      ...(pending > 0 ? [`The vault ${vault.id} is still being indexed, with ${plural(pending, 'note')} to go.`] : []),
      ...(problem ? [`In the vault ${vault.id}: ${problem}`] : []),
    ];
  }
}
