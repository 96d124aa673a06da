import { Sqlite } from './sqlite.ts'

let scratch: Sqlite | undefined

/** Asks the index's own stemmer, which SQLite offers only by way of a table. Takes words as `wordsOf` gives them. */
export function stemsOf(words: Iterable<string>): Map<string, string> {
  const distinct = [...new Set(words)]
  if (!distinct.length) return new Map()
  if (!scratch) {
    scratch = new Sqlite(':memory:')
    scratch.exec(`
      CREATE VIRTUAL TABLE words USING fts5 (text, content = '', columnsize = 0, tokenize = 'porter ascii');
      CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)`)
  }
  scratch.run("INSERT INTO words (words) VALUES ('delete-all')")
  scratch.run('INSERT INTO words (rowid, text) VALUES (1, ?)', distinct.join(' '))
  const stems = scratch.tuples<[number, string]>('SELECT offset, term FROM stems')
  return new Map(stems.map(([offset, stem]) => [distinct[offset]!, stem]))
}
