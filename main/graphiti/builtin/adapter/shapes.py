"""What comes in, and what goes out."""

from datetime import datetime
from typing import Annotated, Literal

from graphiti_core.driver.falkordb import STOPWORDS
from graphiti_core.nodes import EpisodeType
from graphiti_core.utils.datetime_utils import ensure_utc
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field


def well_formed(text: object) -> object:
    """Half an emoji would fail the save, after the LLM has been paid."""
    return text.encode(errors="replace").decode() if isinstance(text, str) else text


def safe_group(group: str) -> str:
    if group.strip("_-").lower() in ("", *STOPWORDS):
        raise ValueError("must be more than a common English word, which crashes FalkorDB")
    return group


Text = Annotated[str, BeforeValidator(well_formed)]
Name = Annotated[Text, Field(min_length=1)]
Group = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$"), AfterValidator(safe_group)]
Limit = Annotated[int, Field(ge=1, le=200)]


class Endpoint(BaseModel):
    url: str
    model: str
    key: str | None


class Binaries(BaseModel):
    server: str
    module: str


class Settings(BaseModel):
    token: str
    llm: Endpoint
    embedder: Endpoint
    database: str | Binaries


class Episode(BaseModel):
    group_id: Group
    name: Name
    episode_body: Text
    source: EpisodeType = EpisodeType.message
    source_description: Text = ""
    reference_time: Annotated[datetime, AfterValidator(ensure_utc)]
    session: Text | None = None


class Deletion(BaseModel):
    group_id: Group
    names: Annotated[list[Name], Field(max_length=10_000)]


class Search(BaseModel):
    group_id: Group
    query: Text
    limit: Limit = 10


class Tokens(BaseModel):
    input: int = 0
    output: int = 0


class Status(BaseModel):
    name: str
    state: Literal["unknown", "working", "stored", "failed"]
    cause: str | None = None
    fault: Literal["episode", "service"] | None = None
    tokens: Tokens = Field(default_factory=Tokens)
