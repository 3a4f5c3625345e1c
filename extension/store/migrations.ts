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

  -- Each row is one full-text table, words_<first>, for the conversations from that number up to the next row's.
  CREATE TABLE word_shards (first INTEGER PRIMARY KEY, last INTEGER NOT NULL, length INTEGER NOT NULL);
  `,
];
