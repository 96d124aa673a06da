/**
 * The indexes hold no copy of the text. Words reach them already folded (search-text.ts), which leaves the tokenizer
 * only ASCII to judge. The prefix indexes keep the first two keystrokes of a search as quick as the later ones.
 */
const INDEX = `content = '', contentless_delete = 1, tokenize = 'porter ascii', prefix = '1 2'`

export const search = `
CREATE VIRTUAL TABLE turn_search USING fts5 (prompt, answer, tool, ${INDEX});
CREATE VIRTUAL TABLE title_search USING fts5 (title, ${INDEX});
-- Fewer and later merges take a third off the indexing of a first sync, and add little to a search.
INSERT INTO turn_search (turn_search, rank) VALUES ('hashsize', 8000000), ('automerge', 64), ('crisismerge', 128);
CREATE INDEX turn_by_time ON turn (created, project_id);
CREATE INDEX session_by_time ON session (updated);

-- The model calls of one UTC day, added up. A change to a call drops its day, and the next report adds it up again.
CREATE TABLE usage_day (
  day INTEGER NOT NULL,
  kind TEXT NOT NULL,
  prices TEXT NOT NULL, -- the version of the price table
  slots TEXT NOT NULL, -- JSON
  PRIMARY KEY (day, kind)
) STRICT;
CREATE TRIGGER call_added AFTER INSERT ON model_call BEGIN
  DELETE FROM usage_day WHERE day = new.created / 86400000;
END;
CREATE TRIGGER call_changed AFTER UPDATE ON model_call BEGIN
  DELETE FROM usage_day WHERE day IN (old.created / 86400000, new.created / 86400000);
END;
CREATE TRIGGER call_removed AFTER DELETE ON model_call BEGIN
  DELETE FROM usage_day WHERE day = old.created / 86400000;
END;
`
