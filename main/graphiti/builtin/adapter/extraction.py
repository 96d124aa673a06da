"""The steps of Graphiti's add_episode, without its summary and attribute calls. Nothing here writes."""

import asyncio

from graphiti_core.edges import EntityEdge, create_entity_edge_embeddings
from graphiti_core.graphiti_types import GraphitiClients
from graphiti_core.nodes import EntityNode, EpisodicNode, create_entity_node_embeddings
from graphiti_core.search.search import search
from graphiti_core.search.search_config_recipes import EDGE_HYBRID_SEARCH_RRF
from graphiti_core.search.search_filters import ComparisonOperator, DateFilter, SearchFilters
from graphiti_core.utils.bulk_utils import resolve_edge_pointers
from graphiti_core.utils.maintenance.edge_operations import extract_edges, resolve_extracted_edge
from graphiti_core.utils.maintenance.node_operations import extract_nodes, resolve_extracted_nodes

CANDIDATES = EDGE_HYBRID_SEARCH_RRF.model_copy(update={"limit": 20})


def ends(fact: EntityEdge) -> frozenset[str]:
    return frozenset((fact.source_node_uuid, fact.target_node_uuid))


async def extract(
    clients: GraphitiClients, episode: EpisodicNode, previous: list[EpisodicNode]
) -> tuple[list[EntityNode], list[EntityEdge]]:
    """The entities that the episode's facts are about, and every fact that it states or replaces."""
    entities, _ = await extract_nodes(clients, episode, previous)
    facts = (await extract_edges(clients, episode, entities, previous, {}))[0] if entities else []
    # Only facts are searched, so matching an entity that is in none would be paid for nothing.
    used = {end for fact in facts for end in ends(fact)}
    entities, known_as, _ = await resolve_extracted_nodes(clients, [e for e in entities if e.uuid in used], episode)
    entities = list({entity.uuid: entity for entity in entities}.values())
    facts = list({(ends(fact), fact.fact): fact for fact in resolve_edge_pointers(facts, known_as)}.values())
    await create_entity_node_embeddings(clients.embedder, entities)
    await create_entity_edge_embeddings(clients.embedder, facts)

    seen: dict[str, EntityEdge] = {}
    async with asyncio.TaskGroup() as group:
        placings = [group.create_task(place(clients, episode, fact, seen)) for fact in facts]
    changed = list({fact.uuid: fact for placing in placings for fact in placing.result()}.values())
    await create_entity_edge_embeddings(clients.embedder, [fact for fact in changed if not fact.fact_embedding])
    return entities, changed


async def place(
    clients: GraphitiClients, episode: EpisodicNode, new: EntityEdge, seen: dict[str, EntityEdge]
) -> list[EntityEdge]:
    """Merges a fact with its duplicate, and records in `replaced_by` what it ends or is ended by."""
    # The order of the sessions decides what holds. A model's guess at a date would often be midnight.
    new.valid_at, new.invalid_at = episode.valid_at, None
    # A fact that ended earlier is no duplicate: going back to a former choice makes it hold again.
    holding = [
        [DateFilter(comparison_operator=ComparisonOperator.is_null)],
        [DateFilter(comparison_operator=ComparisonOperator.greater_than, date=episode.valid_at)],
    ]
    filters = SearchFilters(invalid_at=holding)
    found = await search(clients, new.fact, [episode.group_id], CANDIDATES, filters, query_vector=new.fact_embedding)
    # One object for each stored fact, so that no placing undoes what another changed.
    similar = [seen.setdefault(fact.uuid, fact) for fact in found.edges]
    twins = [fact for fact in similar if ends(fact) == ends(new)]
    others = [fact for fact in similar if ends(fact) != ends(new)][:10]
    fact, ended, _ = await resolve_extracted_edge(clients.llm_client, new, twins, others, episode, clients=clients)
    for older in ended:
        older.attributes["replaced_by"] = fact.uuid
    if fact.invalid_at and "replaced_by" not in fact.attributes:
        fact.attributes["replaced_by"] = next((f.uuid for f in similar if f.valid_at == fact.invalid_at), None)
    return [fact, *ended]
