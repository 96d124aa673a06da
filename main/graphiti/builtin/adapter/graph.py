"""One group's graph: storing episodes in it, taking them back, and reading its facts."""

import asyncio
from contextlib import suppress
from typing import Any, LiteralString
from uuid import NAMESPACE_URL, uuid5

from graphiti_core import Graphiti
from graphiti_core.cross_encoder import OpenAIRerankerClient
from graphiti_core.driver.driver import GraphDriver
from graphiti_core.driver.falkordb_driver import FalkorDriver
from graphiti_core.embedder import OpenAIEmbedder, OpenAIEmbedderConfig
from graphiti_core.graphiti_types import GraphitiClients
from graphiti_core.helpers import parse_db_date
from graphiti_core.nodes import EpisodicNode
from graphiti_core.search.search import search
from graphiti_core.search.search_config import EdgeSearchConfig, EdgeSearchMethod, SearchConfig
from graphiti_core.search.search_filters import SearchFilters
from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk
from graphiti_core.utils.maintenance.edge_operations import build_episodic_edges
from openai import APIError

import queries
from database import compact
from extraction import extract
from llm import Llm, openai_client
from prompts import LIBRARY
from shapes import Episode, Settings, Status, Tokens

Row = dict[str, Any]
# The end of the previous episode is what the next one refers to.
CONTEXT_CHARACTERS = 2000
# Recall waits three seconds in all, and keywords alone beat no answer.
EMBEDDER_SECONDS = 1.5


class OtherEmbedder(Exception):
    pass


class Graph:
    """An episode is `unfinished` while it is saved or deleted: on FalkorDB either takes several statements."""

    def __init__(self, group: str, clients: GraphitiClients, settings: Settings) -> None:
        self.group, self.clients, self.settings = group, clients, settings
        self.writing = asyncio.Lock()

    async def run(self, query: LiteralString, **parameters: object) -> list[Row]:
        result = await self.clients.driver.execute_query(query, group=self.group, **parameters)
        return [dict(row) for row in result[0]] if result else []

    async def collected(self, query: LiteralString, **parameters: object) -> list[Any]:
        """The list in a query's only row. FalkorDB can be set to cut a long result of many rows without a word."""
        return [item for row in await self.run(query, **parameters) for item in row["items"]]

    async def status(self, name: str) -> Status:
        rows = await self.run(queries.STORED, name=name)
        return (
            Status(name=name, state="stored", tokens=Tokens(**rows[0])) if rows else Status(name=name, state="unknown")
        )

    async def episodes(self) -> list[Row]:
        rows = await self.collected(queries.EPISODES)
        return sorted(
            ({**e, "reference_time": parse_db_date(e["reference_time"])} for e in rows),
            key=lambda e: e["reference_time"],
        )

    async def add(self, new: Episode, tokens: Tokens) -> None:
        await self.purge(await self.collected(queries.HALF_SAVED, name=new.name))
        await self.match_embedder()
        episode = EpisodicNode(
            # The same on every machine, so that two which race on a shared database store one episode.
            uuid=str(uuid5(NAMESPACE_URL, f"{self.group}/{new.name}")),
            content=new.episode_body,
            valid_at=new.reference_time,
            **new.model_dump(include={"name", "group_id", "source", "source_description"}),
        )
        previous = [
            episode.model_copy(update={"content": row["content"][-CONTEXT_CHARACTERS:]})
            for row in await self.run(queries.PREVIOUS, session=new.session or "", time=episode.valid_at)
        ]
        entities, facts = await extract(self.clients, episode, previous)
        episode.entity_edges = [fact.uuid for fact in facts]
        properties = episode.model_dump(exclude={"labels"}, exclude_none=True) | {
            "source": new.source.value,
            "session": new.session or None,
            "input_tokens": tokens.input,
            "output_tokens": tokens.output,
            "unfinished": True,
        }
        await self.run(queries.BEGIN, episode=properties)
        mentions = build_episodic_edges(entities, episode.uuid, episode.created_at)
        await add_nodes_and_edges_bulk(self.clients.driver, [], mentions, entities, facts, self.clients.embedder)
        await self.run(queries.SUMMARISE, entities=[entity.uuid for entity in entities])
        await self.run(queries.FINISH, uuid=episode.uuid)

    async def delete(self, names: list[str]) -> int:
        """The episodes are hidden at once, and removed when the one being extracted, which may cite them, is done."""
        await self.run(queries.HIDE, names=names)
        async with self.writing:
            episodes = await self.collected(queries.HIDE, names=names)
            await self.purge(episodes)
        if isinstance(self.clients.driver, FalkorDriver) and not isinstance(self.settings.database, str):
            await compact(self.clients.driver)
        return len(episodes)

    async def purge(self, episodes: list[str]) -> None:
        """Each step can be repeated, and the episodes go last, so the next purge completes one that was cut short."""
        if not episodes:
            return
        doomed = {fact["uuid"]: fact for fact in await self.collected(queries.UNSUPPORTED, episodes=episodes)}
        # What a deleted fact had replaced holds again, until whatever replaced the deleted one.
        heirs = {}
        for uuid, last in doomed.items():
            while last["replaced_by"] in doomed:
                last = doomed[last["replaced_by"]]
            heirs[uuid] = last
        for uuid in await self.collected(queries.REPLACERS, facts=list(doomed)):
            await self.run(queries.REVIVE, uuid=uuid, heir=heirs[uuid])
        for step in queries.PURGE:
            await self.run(step, episodes=episodes)
        await self.run(queries.SUMMARISE, entities=await self.collected(queries.MENTIONED, episodes=episodes))
        await self.run(queries.DROP_EPISODES, episodes=episodes)

    async def other_embedder(self) -> str | None:
        models = await self.collected(queries.EMBEDDER)
        return next((model for model in models if model != self.settings.embedder.model), None)

    async def match_embedder(self) -> None:
        """Vectors of two models cannot be compared. Our own database is embedded anew; a shared one is not ours."""
        if (other := await self.other_embedder()) and await self.collected(queries.TEXTS[0], skip=0):
            if isinstance(self.settings.database, str):
                raise OtherEmbedder(
                    f"The group {self.group} was embedded with {other}. Set that model, or a new group."
                )
            await self.run(queries.SET_EMBEDDER, model="several models")
            for read, write in zip(queries.TEXTS, queries.VECTORS, strict=True):
                done = 0
                while rows := await self.collected(read, skip=done):
                    vectors = await self.clients.embedder.create_batch([row["text"] for row in rows])
                    await self.run(write, rows=[[row["uuid"], v] for row, v in zip(rows, vectors, strict=True)])
                    done += len(rows)
        await self.run(queries.SET_EMBEDDER, model=self.settings.embedder.model)

    async def search(self, query: str, limit: int) -> list[Row]:
        if not query.strip():
            return await self.facts(await self.collected(queries.NEWEST, limit=limit))
        methods, vector = [EdgeSearchMethod.bm25], None
        if not await self.other_embedder():
            with suppress(APIError, TimeoutError):
                vector = await asyncio.wait_for(self.clients.embedder.create([query]), EMBEDDER_SECONDS)
                methods.append(EdgeSearchMethod.cosine_similarity)
        config = SearchConfig(edge_config=EdgeSearchConfig(search_methods=methods), limit=limit)
        found = await search(self.clients, query, [self.group], config, SearchFilters(), query_vector=vector)
        return await self.facts([fact.uuid for fact in found.edges])

    async def neighbours(self, entity: str, limit: int) -> list[Row]:
        return await self.facts(await self.collected(queries.AROUND, entity=entity, limit=limit))

    async def facts(self, uuids: list[str]) -> list[Row]:
        """In the order given, without those that no finished episode supports."""
        rows = await self.collected(queries.FACTS, facts=uuids)
        replacers = await self.collected(queries.FACTS, facts=[f["replaced_by"] for f in rows if f["replaced_by"]])
        texts = {fact["uuid"]: fact["fact"] for fact in replacers}
        for fact in rows:
            fact |= {key: parse_db_date(fact[key]) for key in ("valid_at", "invalid_at")}
            fact["replaced_by"] = texts.get(fact["replaced_by"])
        return sorted(rows, key=lambda fact: uuids.index(fact["uuid"]))


class Graphs:
    def __init__(self, driver: GraphDriver, settings: Settings) -> None:
        self.driver, self.settings = driver, settings
        llm = Llm(settings.llm)
        embedding = OpenAIEmbedderConfig(embedding_model=settings.embedder.model)
        self.clients = Graphiti(
            graph_driver=driver,
            llm_client=llm,
            embedder=OpenAIEmbedder(embedding, openai_client(settings.embedder)),
            cross_encoder=OpenAIRerankerClient(client=llm.client),
            prompt_library=LIBRARY,
        ).clients
        self.opening = asyncio.Lock()
        self.opened: dict[str, Graph] = {}

    async def open(self, group: str) -> Graph:
        """On FalkorDB each group is a graph with a driver of its own, so groups that work at once cannot mix."""
        async with self.opening:
            if group not in self.opened:
                driver = self.driver.with_database(group) if isinstance(self.driver, FalkorDriver) else self.driver
                graph = Graph(group, self.clients.model_copy(update={"driver": driver}), self.settings)
                await driver.build_indices_and_constraints()
                for key in ("name", "session"):
                    unless = "" if isinstance(driver, FalkorDriver) else "IF NOT EXISTS"
                    await graph.run(f"CREATE INDEX {unless} FOR (e:Episodic) ON (e.{key})")
                self.opened[group] = graph
        return self.opened[group]

    async def ping(self) -> None:
        if isinstance(self.driver, FalkorDriver):
            await self.driver.client.list_graphs()
        else:
            await self.driver.execute_query("RETURN 1")
