export const delivery = `
CREATE TABLE destination (
  id INTEGER PRIMARY KEY,
  server TEXT NOT NULL,
  group_id TEXT NOT NULL,
  kind TEXT, -- NULL until the first contact
  readable INTEGER, -- whether its episodes can be read back; NULL until that is known
  others INTEGER NOT NULL DEFAULT 0, -- episodes of other writers
  UNIQUE (server, group_id)
) STRICT;

-- Turns on their way. A row stays until its turn is delivered and follows the project to wherever it sends by then.
CREATE TABLE outbox (
  turn_id INTEGER PRIMARY KEY REFERENCES turn ON DELETE CASCADE,
  project_id INTEGER NOT NULL,
  created INTEGER NOT NULL, -- the turn's, for the order of sending
  ended INTEGER NOT NULL,
  wanted INTEGER NOT NULL, -- it goes only under a connection that began no later than this
  backfill INTEGER NOT NULL,
  revision INTEGER NOT NULL DEFAULT 0, -- the lowest revision that counts as delivered
  state TEXT NOT NULL DEFAULT 'queued', -- queued, sent or parked
  destination_id INTEGER NOT NULL DEFAULT 0 -- where a state other than queued holds
) STRICT;
CREATE INDEX outbox_in_order ON outbox (project_id, state, backfill, created, wanted, destination_id);

-- Turns that a destination has whole. Worked out from the spans, and kept so that counting is quick.
CREATE TABLE delivered (
  turn_id INTEGER NOT NULL REFERENCES turn ON DELETE CASCADE,
  destination_id INTEGER NOT NULL,
  project_id INTEGER NOT NULL,
  state TEXT NOT NULL, -- confirmed, or sent where reading back is impossible
  steps INTEGER NOT NULL,
  PRIMARY KEY (turn_id, destination_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX delivered_by_state ON delivered (destination_id, project_id, state);

-- What was sent, or seen in the graph. It goes by keys, so it outlives the rows of its turns and holds none of their text.
CREATE TABLE episode (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  destination_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  session TEXT NOT NULL, -- the opencode_id
  head TEXT NOT NULL, -- the text before the first turn, which is all of a correction; empty if not known
  tool_output INTEGER NOT NULL,
  time INTEGER NOT NULL, -- its date in the graph
  state TEXT NOT NULL,
  losses INTEGER NOT NULL,
  sent_at INTEGER NOT NULL DEFAULT 0,
  spend_id INTEGER,
  graph_id TEXT, -- how facts name it, once it is confirmed
  UNIQUE (destination_id, name)
) STRICT;
CREATE INDEX episode_by_state ON episode (state, destination_id);
CREATE INDEX episode_by_time ON episode (time);
CREATE INDEX episode_by_graph_id ON episode (graph_id) WHERE graph_id IS NOT NULL;
CREATE INDEX episode_by_session ON episode (session);

CREATE TABLE span (
  episode_id INTEGER NOT NULL REFERENCES episode ON DELETE CASCADE,
  key TEXT NOT NULL,
  revision INTEGER NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  PRIMARY KEY (episode_id, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX span_by_key ON span (key);
CREATE INDEX turn_by_key ON turn (key);

-- Projects can share a group, and a key is unique only within a project: the episode's session tells whose it is.
CREATE VIEW turn_span AS
  SELECT turn.id AS turn_id, span.*, episode.destination_id, episode.kind, episode.state
  FROM turn JOIN span USING (key) JOIN episode ON episode.id = span.episode_id
  LEFT JOIN session ON session.opencode_id = episode.session
  WHERE coalesce(session.project_id, turn.project_id) = turn.project_id;

-- Turns to take back from a destination, up to a revision.
CREATE TABLE retraction (
  destination_id INTEGER NOT NULL,
  key TEXT NOT NULL,
  revision INTEGER NOT NULL,
  reason TEXT NOT NULL, -- undone, forgotten or reingested
  session TEXT NOT NULL,
  excerpt TEXT NOT NULL, -- how an undone prompt began
  PRIMARY KEY (destination_id, key)
) STRICT, WITHOUT ROWID;

-- Every request that may have cost LLM tokens.
CREATE TABLE spend (
  id INTEGER PRIMARY KEY,
  time INTEGER NOT NULL,
  project_id INTEGER,
  episodes INTEGER NOT NULL, -- 0 for a marker
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  measured INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TRIGGER delivery_follows_turn AFTER UPDATE OF project_id ON turn BEGIN
  UPDATE outbox SET project_id = new.project_id, state = 'queued' WHERE turn_id = new.id;
  UPDATE delivered SET project_id = new.project_id WHERE turn_id = new.id;
END;

-- A purged session leaves neither its title nor a prompt's first words behind.
CREATE TRIGGER delivery_forgets_session AFTER DELETE ON session BEGIN
  DELETE FROM episode WHERE session = old.opencode_id AND kind = 'undone' AND state IN ('queued', 'parked');
  UPDATE episode SET head = '' WHERE session = old.opencode_id;
  UPDATE retraction SET excerpt = '', reason = 'forgotten' WHERE reason = 'undone' AND session = old.opencode_id;
END;
`
