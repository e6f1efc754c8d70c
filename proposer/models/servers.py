"""The two HTTP protocols: OpenAI's chat completions (also vLLM, llama.cpp, Ollama), and Anthropic's messages."""

import os
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from proofmint.claims.deadline import Deadline
from proofmint.proposer.models.config import ModelConfig
from proofmint.proposer.models.endpoint import Endpoint
from proofmint.proposer.models.metered import Answer, MeteredModel
from proofmint.proposer.models.model import Request

_REFUSED, _CUT_OFF = "the model refused", "the reply was cut off at the limit on tokens; keep the reasoning short"
_STOPS = {
    "length": _CUT_OFF,
    "max_tokens": _CUT_OFF,
    "model_context_window_exceeded": _CUT_OFF,
    "content_filter": _REFUSED,
    "refusal": _REFUSED,
}


class _Server(MeteredModel):
    vendor_url: ClassVar[str]
    vendor_key: ClassVar[str]
    path: ClassVar[str]
    headers: ClassVar[Mapping[str, str]] = {}
    finished: ClassVar[str]
    counts: ClassVar[tuple[str, str]]

    def __init__(self, name: str, config: ModelConfig) -> None:
        super().__init__(name, config)
        self.model = name.partition(":")[2]
        self.is_vendor = (config.url or self.vendor_url).rstrip("/") == self.vendor_url
        # A vendor's key goes to that vendor alone.
        key = config.key or (os.environ.get(self.vendor_key) if self.is_vendor else None)
        self._lacks_key = self.is_vendor and not key
        self.endpoint = Endpoint(config.url or self.vendor_url, self.path, key, self.headers, config)

    def send(self, request: Request, reply_tokens: int, deadline: Deadline) -> Answer:
        if self._lacks_key:
            raise self.endpoint.unavailable(
                "needs a key", f"{self.vendor_key}, or set `proposer_url` to your own server"
            )
        response = self.endpoint.post(self.body(request, reply_tokens), deadline)
        try:
            text, stop = self.read(response)
            text = self.endpoint.without_secrets(text + "")
        except (LookupError, TypeError, AttributeError):
            raise self.endpoint.unavailable("answered in another protocol", "`proposer` and `proposer_url`") from None
        usage = response.get("usage")
        counts = [usage.get(name) for name in self.counts] if isinstance(usage, dict) else []
        tokens = sum(count for count in counts if isinstance(count, int) and count > 0)
        fault = None if stop == self.finished else _STOPS.get(str(stop), "the reply was not finished")
        return Answer(text, tokens, fault)

    @abstractmethod
    def body(self, request: Request, reply_tokens: int) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, response: dict[str, Any]) -> tuple[str, object]:
        """The text, and why it ended."""


class OpenAIModel(_Server):
    vendor_url, vendor_key, path = "https://api.openai.com/v1", "OPENAI_API_KEY", "/chat/completions"
    finished, counts = "stop", ("prompt_tokens", "completion_tokens")

    def body(self, request: Request, reply_tokens: int) -> dict[str, Any]:
        # OpenAI's reasoning models refuse the old field, and Ollama reads no other.
        token_field = self.config.token_field or ("max_completion_tokens" if self.is_vendor else "max_tokens")
        schema = {"name": "reply", "schema": request.schema, "strict": True}
        return {
            "model": self.model,
            "messages": [
                {"role": "system", "content": request.instructions},
                {"role": "user", "content": request.prompt},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            token_field: reply_tokens,
            **({} if self.config.temperature is None else {"temperature": float(self.config.temperature)}),
        }

    def read(self, response: dict[str, Any]) -> tuple[str, object]:
        choice = response["choices"][0]
        message = choice["message"]
        return message.get("content") or "", "refusal" if message.get("refusal") else choice.get("finish_reason")


class AnthropicModel(_Server):
    vendor_url, vendor_key, path = "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "/messages"
    headers: ClassVar[Mapping[str, str]] = {"anthropic-version": "2026-10-21"}  # which has no temperature
    finished, counts = "end_turn", ("input_tokens", "output_tokens")

    def body(self, request: Request, reply_tokens: int) -> dict[str, Any]:
        return {
            "model": self.model,
            "max_tokens": reply_tokens,
            "system": request.instructions,
            "messages": [{"role": "user", "content": request.prompt}],
            "output_config": {"format": {"type": "json_schema", "schema": request.schema}},
        }

    def read(self, response: dict[str, Any]) -> tuple[str, object]:
        return "".join(part["text"] for part in response["content"] if part["type"] == "text"), response["stop_reason"]
