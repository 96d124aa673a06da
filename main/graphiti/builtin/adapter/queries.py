"""Cypher that both FalkorDB and Neo4j run. On Neo4j all groups share one graph."""

from typing import Final

EPISODE: Final = "(e:Episodic {group_id: $group})"
FACT: Final = "(a:Entity)-[f:RELATES_TO {group_id: $group}]->(b:Entity)"
MENTIONS: Final = "UNWIND $episodes AS uuid MATCH (:Episodic {uuid: uuid})-[:MENTIONS]->(n:Entity) WITH DISTINCT n"

STORED: Final = f"""MATCH {EPISODE} WHERE e.name = $name AND e.unfinished IS NULL
    RETURN coalesce(e.input_tokens, 0) AS input, coalesce(e.output_tokens, 0) AS output LIMIT 1"""
HALF_SAVED: Final = f"MATCH {EPISODE} WHERE e.name = $name AND e.unfinished RETURN collect(e.uuid) AS items"
EPISODES: Final = f"""MATCH {EPISODE} WHERE e.unfinished IS NULL
    RETURN collect({{name: e.name, source_description: e.source_description, reference_time: e.valid_at}}) AS items"""
# coalesce keeps the comparison away from FalkorDB's index, which gets ranges of times wrong.
PREVIOUS: Final = f"""MATCH {EPISODE}
    WHERE e.session = $session AND coalesce(e.valid_at, $time) <= $time AND e.unfinished IS NULL
    RETURN e.content AS content ORDER BY e.valid_at DESC, e.created_at DESC LIMIT 1"""
BEGIN: Final = "MERGE (e:Episodic {uuid: $episode.uuid}) SET e = $episode"
FINISH: Final = "MATCH (e:Episodic {uuid: $uuid}) SET e.unfinished = NULL"
# A summary is the entity's newest facts. It costs no LLM call, and can be made again without what was deleted.
SUMMARISE: Final = """UNWIND $entities AS uuid MATCH (n:Entity {uuid: uuid}) OPTIONAL MATCH (n)-[f:RELATES_TO]-()
    WITH n, f ORDER BY f.valid_at DESC WITH n, collect(f.fact) AS facts
    SET n.summary = trim(reduce(text = '', fact IN facts[0..5] | text + ' ' + fact))"""

HIDE: Final = f"""UNWIND $names AS name MATCH {EPISODE} WHERE e.name = name
    SET e.unfinished = true RETURN collect(DISTINCT e.uuid) AS items"""
ONLY_THEIRS: Final = f"MATCH {FACT} WHERE size(f.episodes) > 0 AND all(uuid IN f.episodes WHERE uuid IN $episodes)"
UNSUPPORTED: Final = f"""{ONLY_THEIRS} RETURN collect(
    {{uuid: f.uuid, replaced_by: f.replaced_by, invalid_at: f.invalid_at, expired_at: f.expired_at}}) AS items"""
REPLACERS: Final = f"MATCH {FACT} WHERE f.replaced_by IN $facts RETURN collect(DISTINCT f.replaced_by) AS items"
REVIVE: Final = f"""MATCH {FACT} WHERE f.replaced_by = $uuid
    SET f.replaced_by = $heir.replaced_by, f.invalid_at = $heir.invalid_at, f.expired_at = $heir.expired_at"""
PURGE: Final = (
    f"{ONLY_THEIRS} DELETE f",
    f"""MATCH {FACT} WHERE any(uuid IN f.episodes WHERE uuid IN $episodes)
    SET f.episodes = [uuid IN f.episodes WHERE NOT uuid IN $episodes]""",
    f"""{MENTIONS} OPTIONAL MATCH (other:Episodic)-[:MENTIONS]->(n) WHERE NOT other.uuid IN $episodes
    WITH n, count(other) AS others WHERE others = 0 DETACH DELETE n""",
)
MENTIONED: Final = f"{MENTIONS} RETURN collect(n.uuid) AS items"
DROP_EPISODES: Final = "UNWIND $episodes AS uuid MATCH (e:Episodic {uuid: uuid}) DETACH DELETE e"

EMBEDDER: Final = "MATCH (m:Embedder {group_id: $group}) RETURN collect(m.model) AS items"
SET_EMBEDDER: Final = "MERGE (m:Embedder {group_id: $group}) SET m.model = $model"
PAGE: Final = "ORDER BY uuid SKIP $skip LIMIT 200 RETURN collect({uuid: uuid, text: text}) AS items"
TEXTS: Final = (
    f"MATCH (n:Entity {{group_id: $group}}) WITH n.uuid AS uuid, n.name AS text {PAGE}",
    f"MATCH {FACT} WITH f.uuid AS uuid, f.fact AS text {PAGE}",
)
VECTORS: Final = (
    "UNWIND $rows AS row MATCH (n:Entity {uuid: row[0]}) SET n.name_embedding = vecf32(row[1])",
    "UNWIND $rows AS row MATCH ()-[f:RELATES_TO {uuid: row[0]}]->() SET f.fact_embedding = vecf32(row[1])",
)

LATEST: Final = "WITH DISTINCT f ORDER BY f.valid_at DESC LIMIT $limit RETURN collect(f.uuid) AS items"
NEWEST: Final = f"MATCH {FACT} {LATEST}"
AROUND: Final = f"MATCH (:Entity {{uuid: $entity, group_id: $group}})-[f:RELATES_TO]-() {LATEST}"
FACTS: Final = """UNWIND $facts AS uuid MATCH (a)-[f:RELATES_TO {uuid: uuid}]->(b)
    WITH DISTINCT a, f, b UNWIND f.episodes[-20..] AS source
    MATCH (e:Episodic {uuid: source}) WHERE e.unfinished IS NULL
    WITH a, f, b, collect({name: e.name, source_description: e.source_description}) AS episodes
    RETURN collect({uuid: f.uuid, fact: f.fact, source: {uuid: a.uuid, name: a.name},
        target: {uuid: b.uuid, name: b.name}, valid_at: f.valid_at, invalid_at: f.invalid_at,
        replaced_by: f.replaced_by, episodes: episodes}) AS items"""
