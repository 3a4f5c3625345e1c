import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { ifMissing } from '../../platform/failures';
import { asObject, asObjects, asString, asStrings, parseJson, type JsonObject } from '../../platform/json';
import { userDataFolder } from '../../platform/paths';
import { userHome } from '../agent';
import { hasTable, readForeign } from '../foreignDatabase';
import { readJsonLines } from '../jsonLines';
import { isDatabase, type Batch, type Found, type Reader, type Source } from '../reader';
import { readObject } from '../sideFile';
import { kiro } from './agent';
import { exchangeChanges, kiroChanges } from './records';

const isThird = (path: string): boolean => basename(path) === 'messages.jsonl';

const detailsOf = (path: string): Promise<JsonObject> =>
  readObject(isThird(path) ? join(dirname(path), 'session.json') : path.slice(0, -1));

const listDatabase = (path: string): Promise<Found[]> =>
  readForeign(path, (database) =>
    hasTable(database, 'conversations_v2')
      ? database.all<Found>(
          "SELECT conversation_id AS id, key AS cwd, '' || max(updated_at) AS stamp FROM conversations_v2 GROUP BY 1",
        )
      : [],
  );

/** The older database rewrites one JSON value for each conversation, and a compaction drops its beginning. */
async function* readDatabase({ path, id }: Source, cursor: unknown): AsyncGenerator<Batch> {
  const sql = 'SELECT value FROM conversations_v2 WHERE conversation_id = ? ORDER BY updated_at DESC';
  const value = await readForeign(path, (database) => database.value<string>(sql, id));
  if (value === undefined) return;
  const { history } = asObject(parseJson(value));
  if (!Array.isArray(history)) throw new Error('its format is not one that we know');
  const exchanges = asObjects(history);
  const nameOf = (exchange: JsonObject): number => crc32(JSON.stringify(exchange.assistant ?? null));
  const unread = exchanges.slice(exchanges.findLastIndex((exchange) => nameOf(exchange) === cursor) + 1);
  for (const exchange of unread) yield { changes: exchangeChanges(exchange), cursor: nameOf(exchange) };
}

export const kiroReader: Reader = {
  ...kiro,
  otherHomes: (env) => [join(userDataFolder(env, userHome(env), ['XDG_DATA_HOME', '.local/share']), 'kiro-cli')],
  folders: { sessions: 2, '.': 0 },

  transcriptOf(file) {
    if (isThird(file) || (file.endsWith('.jsonl') && basename(dirname(file)) === 'cli')) return file;
    return /^(.*[\\/]data\.sqlite3)(-wal)?$/.exec(file)?.[1];
  },

  async identify(path) {
    if (isDatabase(path)) return listDatabase(path);
    const details = await detailsOf(path);
    const id = isThird(path) ? basename(dirname(path)) : basename(path, '.jsonl');
    return [{ id, cwd: asString(details.cwd) ?? asStrings(details.workspacePaths)[0] }];
  },

  read: (source, cursor) =>
    isDatabase(source.path)
      ? readDatabase(source, cursor)
      : readJsonLines(source.path, cursor, { changesOf: kiroChanges }),
  async locate(home, id) {
    const sessions = join(home, 'sessions');
    const third = (await readdir(sessions).catch(ifMissing([]))).map((folder) =>
      join(sessions, folder, id, 'messages.jsonl'),
    );
    return [join(sessions, 'cli', `${id}.jsonl`), ...third].find((path) => existsSync(path));
  },
  readTitle: async ({ path }) => (isDatabase(path) ? undefined : asString((await detailsOf(path)).title)),
};
