"""What every real model shares: a budget of tokens, and the schema repeated in the instructions."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass

from proofmint.claims.deadline import Deadline
from proofmint.proposer.models.config import ModelConfig
from proofmint.proposer.models.model import BadReply, BudgetSpent, R, Request, read_reply, schema_of

_CHARACTERS_A_TOKEN = 3


@dataclass(frozen=True)
class Answer:
    text: str = ""
    tokens: int | None = None  # in and out, if the server counts them
    fault: str | None = None  # why the text is of no use


class MeteredModel(ABC):
    def __init__(self, name: str, config: ModelConfig) -> None:
        self.name, self.config = name, config
        self.tokens_used = 0

    def ask(self, instructions: str, prompt: str, reply: type[R], deadline: Deadline) -> R:
        deadline.check()
        schema = schema_of(reply)
        # Some servers enforce the schema without showing it to the model.
        instructions += f"\n\nReply with one JSON object of this schema, and nothing else:\n{json.dumps(schema)}"
        sent = (len(instructions) + len(prompt)) // _CHARACTERS_A_TOKEN
        left = self.config.tokens - self.tokens_used - sent
        if left <= 0:
            raise BudgetSpent(f"the model's budget of {self.config.tokens:,} tokens is spent; raise `proposer_tokens`")
        answer = self.send(Request(instructions, prompt, schema), min(left, self.config.reply_tokens), deadline)
        self.tokens_used += answer.tokens or sent + len(answer.text) // _CHARACTERS_A_TOKEN
        if answer.fault:
            raise BadReply(answer.fault)
        return read_reply(answer.text, reply)

    @abstractmethod
    def send(self, request: Request, reply_tokens: int, deadline: Deadline) -> Answer:
        """Raises ModelUnavailable and OutOfTime."""
