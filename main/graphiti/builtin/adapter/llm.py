"""Any OpenAI-compatible endpoint as Graphiti's LLM, with a count of what each episode spends."""

import asyncio
import json
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from graphiti_core.llm_client.config import LLMConfig
from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
from graphiti_core.prompts.models import Message
from openai import AsyncOpenAI, BadRequestError
from pydantic import BaseModel

from shapes import Endpoint, Tokens

spending: ContextVar[Tokens] = ContextVar("spending")


class UnusableAnswer(Exception):
    pass


def openai_client(endpoint: Endpoint) -> AsyncOpenAI:
    return AsyncOpenAI(base_url=endpoint.url, api_key=endpoint.key or "none", max_retries=1)


class Llm(OpenAIGenericClient):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(LLMConfig(model=endpoint.model), client=openai_client(endpoint))
        self.slots = asyncio.Semaphore(8)

    async def _generate_response_with_retry(  # type: ignore[override]
        self, messages: list[Message], response_model: type[BaseModel] | None = None, *_: Any, **__: Any
    ) -> dict[str, Any]:
        """Replaces minutes of silent retries: the app backs off, and shows the cause meanwhile."""
        assert response_model is not None
        for _attempt in range(2):
            async with self.slots:
                text = await self.ask(messages, response_model)
            with suppress(ValueError):
                return response_model.model_validate_json(self._strip_code_fences(text)).model_dump()
        raise UnusableAnswer(f"The model {self.model} twice gave an answer that is not the JSON asked for.")

    async def ask(self, messages: list[Message], shape: type[BaseModel]) -> str:
        """Sets no temperature or output limit, since each way to do so is refused by some models."""
        chat = [{"role": message.role, "content": self._clean_input(message.content)} for message in messages]
        by_schema = self.structured_output_mode == "json_schema"
        if not by_schema:
            chat[-1]["content"] += f"\n\nAnswer in JSON of this schema: {json.dumps(shape.model_json_schema())}"
        request: dict[str, Any] = {"messages": chat, "response_format": self._build_response_format(shape)}
        try:
            reply = await self.client.chat.completions.create(model=str(self.model), **request)
        except BadRequestError as error:
            if not by_schema or not any(word in error.message for word in ("response_format", "json_schema")):
                raise
            self.structured_output_mode = "json_object"
            return await self.ask(messages, shape)
        if reply.usage:
            spending.get().input += reply.usage.prompt_tokens
            spending.get().output += reply.usage.completion_tokens
        if reply.choices[0].finish_reason == "length":
            raise UnusableAnswer(f"The answer of the model {self.model} was cut off at its length limit.")
        return reply.choices[0].message.content or ""
