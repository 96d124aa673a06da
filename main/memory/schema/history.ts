export const history = `
CREATE TABLE project (
  id INTEGER PRIMARY KEY,
  identity TEXT NOT NULL UNIQUE,
  known_as TEXT UNIQUE, -- the identity by which a new clone joins it
  name TEXT NOT NULL,
  directory TEXT NOT NULL,
  default_group TEXT NOT NULL,
  awaiting INTEGER NOT NULL DEFAULT 0 -- made for a folder that had no sessions yet
) STRICT;

-- A folder in which a project was met, and under which identity.
CREATE TABLE place (
  folder TEXT NOT NULL,
  identity TEXT NOT NULL,
  project_id INTEGER NOT NULL REFERENCES project,
  mark TEXT, -- the inode and birth time of a project's top folder
  PRIMARY KEY (folder, identity)
) STRICT, WITHOUT ROWID;
CREATE INDEX place_by_project ON place (project_id);

-- A store or a server. One that is replaced gets a new row.
CREATE TABLE source (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  address TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  identity TEXT NOT NULL,
  fingerprint TEXT -- the state of its files when all of it had been read
) STRICT;

-- How far a session has been read from a source.
CREATE TABLE reading (
  source_id INTEGER NOT NULL REFERENCES source ON DELETE CASCADE,
  opencode_id TEXT NOT NULL,
  revision INTEGER NOT NULL, -- rises with each write, so that a slower process cannot overwrite a newer reading
  stamp TEXT NOT NULL,
  cursor TEXT, -- JSON
  due INTEGER, -- when silence closes its open turn
  fault TEXT, -- why a row of it could not be read
  PRIMARY KEY (source_id, opencode_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX reading_by_due ON reading (source_id, due) WHERE due IS NOT NULL;
CREATE INDEX reading_with_fault ON reading (source_id) WHERE fault IS NOT NULL;

-- Sessions that are not read, as they are excluded or forgotten.
CREATE TABLE withheld (
  opencode_id TEXT PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES project
) STRICT, WITHOUT ROWID;

CREATE TABLE session (
  id INTEGER PRIMARY KEY,
  opencode_id TEXT NOT NULL UNIQUE,
  project_id INTEGER NOT NULL REFERENCES project,
  parent TEXT, -- the opencode_id of a subagent's parent
  title TEXT NOT NULL,
  directory TEXT NOT NULL,
  source TEXT NOT NULL, -- the store's path or the server's address
  created INTEGER NOT NULL,
  updated INTEGER NOT NULL,
  archived INTEGER NOT NULL DEFAULT 0,
  deleted INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX session_by_project ON session (project_id, updated);
CREATE INDEX session_by_parent ON session (parent) WHERE parent IS NOT NULL;

CREATE TABLE turn (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES project,
  key TEXT NOT NULL,
  created INTEGER NOT NULL,
  ended INTEGER NOT NULL,
  model TEXT NOT NULL,
  outcome TEXT NOT NULL,
  step_count INTEGER NOT NULL, -- before the steps, so that asking for it does not load them
  steps TEXT NOT NULL, -- JSON, redacted
  UNIQUE (project_id, key)
) STRICT;

CREATE TABLE session_turn (
  session_id INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
  turn_id INTEGER NOT NULL REFERENCES turn ON DELETE CASCADE,
  source_id INTEGER NOT NULL, -- only the source that had the turn can show, by lacking it, that it was undone
  PRIMARY KEY (session_id, turn_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX session_by_turn ON session_turn (turn_id);

-- What was paid for. Copies of a call share its key, and it outlives an undo.
CREATE TABLE model_call (
  created INTEGER NOT NULL,
  turn_key TEXT NOT NULL,
  session_id INTEGER NOT NULL REFERENCES session ON DELETE CASCADE, -- the oldest session that held it
  model TEXT NOT NULL, -- provider/model
  input INTEGER NOT NULL,
  output INTEGER NOT NULL, -- without reasoning
  reasoning INTEGER NOT NULL,
  cache_read INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  cost REAL NOT NULL,
  duration INTEGER,
  tools TEXT, -- JSON array of the tools that it called
  PRIMARY KEY (created, turn_key)
) STRICT, WITHOUT ROWID;
CREATE INDEX model_call_by_session ON model_call (session_id);
`
