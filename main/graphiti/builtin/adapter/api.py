"""The HTTP API. docs/builtin.md describes it."""

from collections.abc import Awaitable, Callable
from secrets import compare_digest
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from graph import Graphs, Row
from jobs import Jobs, explain
from shapes import Deletion, Episode, Group, Limit, Name, Search, Status

MOST_BYTES = 1 << 20
MOST_WAITING = 1000


def refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def create_app(graphs: Graphs, token: str) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    jobs = Jobs()

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if not compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()):
            return refusal(401, "The bearer token is missing or wrong.")
        if "transfer-encoding" in request.headers:
            return refusal(411, "A request must state its length.")
        if int(request.headers.get("content-length", 0)) > MOST_BYTES:
            return refusal(413, "A request may be 1 MB at most.")
        try:
            return await proceed(request)
        except Exception as error:
            return refusal(503, explain(error)[0])

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, "; ".join(f"{issue['loc'][-1]}: {issue['msg']}" for issue in error.errors()[:5]))

    @app.get("/health")
    async def health() -> dict[str, str]:
        await graphs.ping()
        return {"status": "healthy", "service": "opencode-memory-graphiti"}

    @app.post("/v1/episodes", status_code=202)
    async def add(episode: Episode) -> Status:
        if len(jobs.tasks) >= MOST_WAITING:
            raise HTTPException(429, f"{MOST_WAITING} episodes are waiting already.")
        return await jobs.submit(await graphs.open(episode.group_id), episode)

    @app.get("/v1/episodes")
    async def episodes(group_id: Group) -> dict[str, list[Row]]:
        return {"episodes": await (await graphs.open(group_id)).episodes()}

    @app.get("/v1/episodes/status")
    async def status(group_id: Group, name: Name, wait: Annotated[float, Query(ge=0, le=30)] = 0) -> Status:
        return await jobs.status(await graphs.open(group_id), name, wait)

    @app.post("/v1/episodes/delete")
    async def delete(deletion: Deletion) -> dict[str, int]:
        return {"deleted": await jobs.delete(await graphs.open(deletion.group_id), deletion.names)}

    @app.post("/v1/search")
    async def search(search: Search) -> dict[str, list[Row]]:
        return {"facts": await (await graphs.open(search.group_id)).search(search.query, search.limit)}

    @app.get("/v1/neighbours")
    async def neighbours(group_id: Group, entity: str, limit: Limit = 50) -> dict[str, list[Row]]:
        return {"facts": await (await graphs.open(group_id)).neighbours(entity, limit)}

    return app
