export const history = `
CREATE TABLE project (
  id INTEGER PRIMARY KEY,
  identity TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  directory TEXT NOT NULL,
  default_group TEXT NOT NULL
) STRICT;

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

CREATE TABLE turn (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES project,
  key TEXT NOT NULL,
  created INTEGER NOT NULL,
  ended INTEGER NOT NULL,
  model TEXT NOT NULL,
  outcome TEXT NOT NULL,
  steps TEXT NOT NULL, -- JSON, redacted
  UNIQUE (project_id, key)
) STRICT;

CREATE TABLE session_turn (
  session_id INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
  turn_id INTEGER NOT NULL REFERENCES turn ON DELETE CASCADE,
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
