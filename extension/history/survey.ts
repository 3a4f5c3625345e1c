import { realpath, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { isDatabase, type Found, type Reader } from '../agents/reader';
import type { ConversationPlace, Conversations } from '../conversations/conversations';
import { fileStamp } from '../conversations/indexer';
import { errorMessage, ifMissing } from '../platform/failures';
import { projectOf } from '../sessions/projects';

/** Begins the name of the scratch folder in which an agent answers a question. */
export const ASKING_PREFIX = 'vela-ask-';

export interface Transcript {
  reader: Reader;
  home: string;
  path: string;
}

/** A conversation in a transcript, whether or not it is wanted. */
export interface Sighting extends ConversationPlace {
  path: string;
  stamp: string;
  modifiedAt: number;
  /** It cannot be read, so nothing says which project it is of. */
  isUnplaced: boolean;
}

/** `agent` is set where the file is another's than the reader's, in a folder and a format that the two share. */
type Identified = Found & { agent?: string };

/** Says which conversations a transcript holds, reading as little of it as will tell. */
export class Survey {
  /** Databases that could not be listed, and why. */
  readonly unlisted = new Map<string, { agent: string; problem: string }>();
  private readonly places = new Map<string, Promise<{ cwd: string; project: string }>>();
  private readonly identified = new Map<string, Identified>();

  constructor(private readonly conversations: Conversations) {
    for (const { path, agent, id, cwd, parent } of conversations.all())
      if (path && !isDatabase(path)) this.identified.set(path, { agent, id, cwd, parent: parent ?? undefined });
  }

  async look(transcript: Transcript): Promise<Sighting[]> {
    const { reader, home, path } = transcript;
    const stats = await stat(path).catch(ifMissing(undefined));
    if (!stats?.isFile() || stats.size === 0) return [];
    const sightings: Sighting[] = [];
    for (const found of await this.identify(transcript)) {
      const content = found.cwd ? 'messages' : await this.contentOf(transcript, found.id);
      if (content === 'nothing yet') continue;
      const { agent = reader.name, id, parent = null } = found;
      const known = this.conversations.find(agent, id);
      const { cwd, project } = known ?? (await this.placeOf(found.cwd ?? home));
      const stamp = found.stamp ?? fileStamp(stats);
      sightings.push({
        agent,
        id,
        home,
        path,
        cwd,
        project,
        parent,
        stamp,
        modifiedAt: stats.mtimeMs,
        isUnplaced: content === 'unreadable',
      });
    }
    return sightings;
  }

  private async identify({ reader, path }: Transcript): Promise<Identified[]> {
    const known = this.identified.get(path);
    if (known) return [known];
    try {
      const found = await reader.identify(path);
      this.unlisted.delete(path);
      if (!isDatabase(path) && found[0]?.cwd) this.identified.set(path, found[0]);
      return found;
    } catch (error) {
      if (isDatabase(path)) this.unlisted.set(path, { agent: reader.name, problem: errorMessage(error) });
      // Reading the file will fail likewise, and be reported under this name.
      return isDatabase(path) ? [] : [{ id: path }];
    }
  }

  /** For a transcript that names no directory: it may have only just been begun. */
  private async contentOf(
    { reader, home, path }: Transcript,
    id: string,
  ): Promise<'messages' | 'nothing yet' | 'unreadable'> {
    try {
      for await (const { changes } of reader.read({ home, id, path }, null))
        if (changes.some(({ kind }) => kind === 'message')) return 'messages';
      return 'nothing yet';
    } catch {
      return 'unreadable';
    }
  }

  private placeOf(folder: string): Promise<{ cwd: string; project: string }> {
    const find = async (): Promise<{ cwd: string; project: string }> => {
      const cwd = await realpath(folder).catch(() => undefined);
      return cwd === undefined ? { cwd: folder, project: folder } : { cwd, project: await projectOf(cwd) };
    };
    const place = this.places.get(folder) ?? find();
    this.places.set(folder, place);
    return place;
  }
}

/** Codex goes on in a new file after a rewind, and its names begin with the time. */
export const supersedes = (path: string, earlier: string): boolean => basename(path) > basename(earlier);
