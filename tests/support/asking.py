"""One question to a model, through our own client."""

from replay.models.chat import Chat
from replay.models.client import ModelClient
from replay.models.endpoint import ModelEndpoint


async def ask(*endpoint):
    async with ModelClient(ModelEndpoint.of(*endpoint), retries=0) as client:
        chat = Chat(client)
        chat.add("user", "Hello")
        return (await chat.complete()).text
