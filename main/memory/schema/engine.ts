export const engine = `
CREATE TABLE log (
  id INTEGER PRIMARY KEY,
  time INTEGER NOT NULL,
  status TEXT NOT NULL,
  project_id INTEGER,
  session TEXT, -- the opencode_id, as the entry outlives the session
  episode TEXT,
  cause TEXT NOT NULL
) STRICT;

CREATE TABLE problem (
  code TEXT PRIMARY KEY,
  severity TEXT NOT NULL,
  message TEXT NOT NULL,
  remedy TEXT NOT NULL,
  action TEXT,
  since INTEGER NOT NULL
) STRICT;

-- Small JSON values that one process leaves for the others.
CREATE TABLE note (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
`
