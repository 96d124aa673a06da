"""Runs each group's episodes one at a time, and remembers why one failed. Retrying is the caller's job."""

import asyncio
from collections import defaultdict
from typing import Literal

import neo4j.exceptions
import openai
import redis.exceptions

from graph import Graph, OtherEmbedder
from llm import UnusableAnswer, spending
from shapes import Episode, Status

DATABASE_DOWN = (
    redis.exceptions.ConnectionError,
    redis.exceptions.TimeoutError,
    redis.exceptions.OutOfMemoryError,
    redis.exceptions.ReadOnlyError,
    neo4j.exceptions.DriverError,
    neo4j.exceptions.TransientError,
    neo4j.exceptions.AuthError,
    OSError,
)


def explain(error: BaseException) -> tuple[str, Literal["episode", "service"]]:
    """The cause, and whether any other episode would have failed too."""
    match error:
        case BaseExceptionGroup():
            return explain(error.exceptions[0])
        case openai.APIError():
            who = "The embedder" if error.request.url.path.endswith("/embeddings") else "The LLM"
            if not isinstance(error, openai.APIStatusError):
                return f"{who} at {error.request.url.netloc.decode()} did not answer: {error.message}", "service"
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.message
            fault: Literal["episode", "service"] = "episode" if error.status_code in (400, 413, 422) else "service"
            return f"{who} answered {error.status_code}: {str(said)[:500]}", fault
        case OtherEmbedder():
            return str(error), "service"
        case UnusableAnswer():
            return str(error), "episode"
    if isinstance(error, DATABASE_DOWN):
        return f"The graph database failed: {error}", "service"
    return f"{type(error).__name__}: {str(error)[:500]}", "episode"


class Jobs:
    def __init__(self) -> None:
        self.unstored: dict[tuple[str, str], Status] = {}
        self.tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        # Waiting here and not at `Graph.writing` lets a delete go ahead of the queue.
        self.queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def submit(self, graph: Graph, episode: Episode) -> Status:
        key = (graph.group, episode.name)
        if key not in self.tasks and (status := await graph.status(episode.name)).state == "stored":
            self.unstored.pop(key, None)
            return status
        if key not in self.tasks:
            self.unstored[key] = Status(name=episode.name, state="working")
            self.tasks[key] = asyncio.create_task(self.work(graph, episode, self.unstored[key]))
        return self.unstored[key]

    async def work(self, graph: Graph, episode: Episode, status: Status) -> None:
        key = (graph.group, episode.name)
        spending.set(status.tokens)
        try:
            async with self.queues[graph.group], graph.writing:
                # A twin of this request, or another machine, may have stored it while it waited.
                if (await graph.status(episode.name)).state != "stored":
                    await graph.add(episode, status.tokens)
            status.state = "stored"
        except Exception as error:
            status.state, (status.cause, status.fault) = "failed", explain(error)
        # After a delete, the name may be another job's.
        if self.unstored.get(key) is status:
            del self.tasks[key]
            if status.state == "stored":
                del self.unstored[key]

    async def status(self, graph: Graph, name: str, wait: float) -> Status:
        if task := self.tasks.get((graph.group, name)):
            await asyncio.wait([task], timeout=wait)
        return self.unstored.get((graph.group, name)) or await graph.status(name)

    async def delete(self, graph: Graph, names: list[str]) -> int:
        for name in names:
            self.unstored.pop((graph.group, name), None)
            if task := self.tasks.pop((graph.group, name), None):
                task.cancel()
        return await graph.delete(names)
