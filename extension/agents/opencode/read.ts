import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asNumber, asObject, parseJson } from '../../platform/json';
import type { Database } from '../../platform/sqlite/database';
import { hasTable, readForeign } from '../foreignDatabase';
import type { Batch, Change, Found, Reader, Source } from '../reader';
import { opencode } from './agent';
import { FIRST_SCHEMA, messageChanges, SECOND_SCHEMA, type Schema } from './rows';

const PAGE = 100;
const UNSETTLED = 'unsettled';

interface Outline {
  schema: Schema;
  title: string;
  rows: { id: string; role: string }[];
}

/** The later first: a migrated session is in both, and goes on only in the second. */
function schemasOf(database: Database): Schema[] {
  const schemas = [SECOND_SCHEMA, FIRST_SCHEMA].filter(({ sessions }) => hasTable(database, sessions));
  if (schemas.length === 0 && hasTable(database, 'project'))
    throw new Error('its database has no table of sessions that we know');
  return schemas;
}

function listSessions(database: Database): Found[] {
  const rows = schemasOf(database).flatMap(({ sessions, messages, order }) =>
    database.all<{ id: string; cwd: string; parent: string | null; stamp: string }>(
      `SELECT id, directory AS cwd, parent_id AS parent, concat_ws(' ', '${sessions}', time_updated, length(revert), length(title),
         (SELECT id || time_updated FROM ${messages} WHERE session_id = s.id ORDER BY ${order.replaceAll(',', ' DESC,')} DESC LIMIT 1)) AS stamp
       FROM ${sessions} s ORDER BY time_updated`,
    ),
  );
  return [...new Map(rows.reverse().map((row) => [row.id, { ...row, parent: row.parent ?? undefined }])).values()];
}

function outlineOf(database: Database, id: string): Outline | undefined {
  for (const schema of schemasOf(database)) {
    const [session] = database.all<{ title: string | null; revert: string | null }>(
      `SELECT title, revert FROM ${schema.sessions} WHERE id = ?`,
      id,
    );
    if (!session) continue;
    const rows = database.all<Outline['rows'][number]>(
      `SELECT id, ${schema.role} AS role FROM ${schema.messages} WHERE session_id = ? ORDER BY ${schema.order}`,
      id,
    );
    // An undo only marks the place; the rows go when the next prompt comes.
    const undone = rows.findIndex((row) => row.id === asObject(parseJson(session.revert ?? '')).messageID);
    return {
      schema,
      title: session.title?.replace(/^(New|Child) session - .*/, '') ?? '',
      rows: undone === -1 ? rows : rows.slice(0, undone),
    };
  }
  return undefined;
}

/** Rows change until their turn is over, so all from the last answer on is retracted and read again each time. */
async function* read({ path, id }: Source, cursor: unknown): AsyncGenerator<Batch> {
  const outline = await readForeign(path, (database) => outlineOf(database, id));
  if (!outline) return;
  const { schema, rows } = outline;
  const saved = asObject(cursor);
  const count = asNumber(saved.count);
  const goesOn = count !== undefined && saved.table === schema.messages && (rows[count - 1]?.id ?? null) === saved.last;
  let from = goesOn ? count : 0;
  const settled = Math.max(
    from,
    rows.findLastIndex(({ role }) => role === 'assistant'),
  );
  let changes: Change[] = goesOn
    ? [
        { kind: 'retract', key: UNSETTLED },
        { kind: 'tokens', add: -(asNumber(saved.tokens) ?? 0) },
      ]
    : [{ kind: 'restart' }];
  changes.push({ kind: 'title', title: outline.title });

  for (let isLast = false; !isLast; changes = []) {
    isLast = from + PAGE >= settled;
    const end = isLast ? settled : from + PAGE;
    const page = rows.slice(from, isLast ? undefined : end);
    const messages = await readForeign(path, (database) =>
      page.map((row) => messageChanges(database, schema, row.id, row.role)),
    );
    const changesOf = (some: typeof messages): Change[] =>
      some.flatMap((each): Change[] => [...each.changes, { kind: 'tokens', add: each.tokens }]);
    const unsettled = messages.slice(end - from);
    yield {
      changes: [
        ...changes,
        ...changesOf(messages.slice(0, end - from)),
        { kind: 'mark', key: UNSETTLED },
        ...changesOf(unsettled),
      ],
      cursor: {
        table: schema.messages,
        count: end,
        last: rows[end - 1]?.id ?? null,
        tokens: unsettled.reduce((sum, { tokens }) => sum + tokens, 0),
      },
    };
    from = end;
  }
}

export const opencodeReader: Reader = {
  ...opencode,
  folders: { '.': 0 },
  transcriptOf: (file) => /^(.*[\\/]opencode[\w.-]*\.db)(-wal)?$/.exec(file)?.[1],
  identify: (path) => readForeign(path, listSessions),
  read,
  async locate(home, id) {
    // Each release channel has a database of its own.
    for (const name of (await readdir(home).catch(ifMissing([]))).filter((each) => /^opencode[\w.-]*\.db$/.test(each)))
      if (await readForeign(join(home, name), (database) => outlineOf(database, id))) return join(home, name);
    return undefined;
  },
};
