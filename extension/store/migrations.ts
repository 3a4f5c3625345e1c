/** Entry N takes the schema from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE conversations (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    record TEXT NOT NULL
  );

  -- The id holds the conversation's number and the message's position; see conversations/messageIds.ts.
  CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    role INTEGER NOT NULL,
    time INTEGER,
    tool TEXT,
    text TEXT NOT NULL,
    result, -- text, or for a long one its UTF-8 bytes in raw DEFLATE
    sender TEXT
  );

  -- The agent's own names for those messages that it may later change or retract.
  CREATE TABLE message_keys (
    conversation INTEGER NOT NULL,
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (conversation, key)
  ) WITHOUT ROWID;

  CREATE TABLE sessions (id TEXT PRIMARY KEY, record TEXT NOT NULL);

  CREATE TABLE mail (id TEXT PRIMARY KEY, record TEXT NOT NULL);

  -- Messages whose turn is over, without their text: for retries, replies, senders' names and the loop guard.
  CREATE TABLE closed_mail (
    id TEXT PRIMARY KEY,
    recipient TEXT NOT NULL,
    author TEXT,
    at INTEGER NOT NULL,
    mark TEXT UNIQUE,
    record TEXT NOT NULL
  );
  CREATE INDEX closed_mail_by_pair ON closed_mail (recipient, author, at);

  CREATE TABLE drafts (session TEXT PRIMARY KEY, text TEXT NOT NULL);

  CREATE TABLE jobs (id TEXT PRIMARY KEY, record TEXT NOT NULL);

  -- The last job of each label, for the life of its session.
  CREATE TABLE job_results (
    session TEXT NOT NULL,
    label TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL,
    tail TEXT NOT NULL,
    PRIMARY KEY (session, label)
  );

  CREATE TABLE approvals (id TEXT PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE worktrees (id TEXT PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE workflows (id TEXT PRIMARY KEY, record TEXT NOT NULL);

  CREATE TRIGGER erase_with_session AFTER DELETE ON sessions BEGIN
    DELETE FROM closed_mail WHERE recipient = old.id;
    DELETE FROM job_results WHERE session = old.id;
    DELETE FROM drafts WHERE session = old.id;
  END;

  CREATE TABLE schedules (id TEXT PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE graphs (project TEXT PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE reviews (id TEXT PRIMARY KEY, record TEXT NOT NULL);

  CREATE TABLE memories (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    source TEXT,
    updated INTEGER NOT NULL,
    record TEXT NOT NULL
  );
  CREATE INDEX memories_by_source ON memories (source);
  CREATE TABLE memory_revisions (memory TEXT NOT NULL, author TEXT NOT NULL, at INTEGER NOT NULL, entry TEXT NOT NULL);
  CREATE INDEX memory_revisions_by_memory ON memory_revisions (memory);
  -- With its own copy of the words, so that a deletion can take them out of the index at once.
  CREATE VIRTUAL TABLE memory_words USING fts5(head, body, tokenize='ascii');
  INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', 1);

  CREATE TRIGGER erase_with_memory AFTER DELETE ON memories BEGIN
    DELETE FROM memory_revisions WHERE memory = old.id;
    DELETE FROM memory_words WHERE rowid = old.number;
  END;

  -- What an agent drew from a session is erased with it. What a person made of that is theirs, and stays.
  CREATE TRIGGER erase_drawn_memories AFTER DELETE ON sessions BEGIN
    DELETE FROM memories WHERE source = old.id AND NOT record ->> 'isEdited';
    DELETE FROM memory_revisions WHERE author != 'user' AND memory IN (SELECT id FROM memories WHERE source = old.id);
    UPDATE memories SET source = NULL, record = json_set(record, '$.source', NULL) WHERE source = old.id;
  END;

  CREATE TABLE vaults (id TEXT PRIMARY KEY, record TEXT NOT NULL);
  -- A name is what a link calls a note by: its file's, in lower case and without the ending.
  CREATE TABLE notes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    vault TEXT NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,
    title TEXT NOT NULL,
    tags TEXT NOT NULL,
    UNIQUE (vault, path)
  );
  CREATE INDEX notes_by_name ON notes (vault, name);
  CREATE TABLE note_links (
    note INTEGER NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (note, kind, target)
  ) WITHOUT ROWID;
  CREATE INDEX note_links_by_name ON note_links (name);
  CREATE VIRTUAL TABLE note_words USING fts5(head, body, content='', contentless_delete=1, tokenize='ascii');

  -- Each row is one full-text table, words_<first>, for the conversations from that number up to the next row's.
  CREATE TABLE word_shards (first INTEGER PRIMARY KEY, last INTEGER NOT NULL, length INTEGER NOT NULL);
  `,
];
