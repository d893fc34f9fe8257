"""A client on the Python SDK, in either era. `xtask/src/e2e/clients/sdk.rs` describes the operations."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from typing import Any

import httpx2
import mcp_types as types
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

SETUP = json.loads(sys.argv[1])
STATELESS = SETUP["revision"] == "2026-07-28"

updated_uris: list[str] = []


async def elicit(context: object, params: object) -> types.ElicitResult:
    return types.ElicitResult.model_validate(SETUP["answers"]["elicitation"])


async def sample(context: object, params: object) -> types.CreateMessageResult:
    return types.CreateMessageResult.model_validate(SETUP["answers"]["sampling"])


async def list_roots(context: object) -> types.ListRootsResult:
    return types.ListRootsResult.model_validate(SETUP["answers"]["roots"])


async def note_update(message: object) -> None:
    if isinstance(message, types.ResourceUpdatedNotification):
        updated_uris.append(message.params.uri)


async def connect(stack: AsyncExitStack) -> Client:
    server: Any
    if SETUP["transport"] == "stdio":
        server = StdioServerParameters(**SETUP["launch"])
    else:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {SETUP['key']}"}, timeout=60, trust_env=False)
        server = streamable_http_client(SETUP["url"], http_client=await stack.enter_async_context(http))
    client = Client(
        server,
        mode="auto" if STATELESS else "legacy",
        elicitation_callback=elicit,
        sampling_callback=sample,
        list_roots_callback=list_roots,
        message_handler=note_update,
    )
    return await stack.enter_async_context(client)


async def call_for_progress(client: Client, params: dict[str, Any]) -> list[float]:
    steps: list[float] = []

    async def record(progress: float, total: float | None, message: str | None) -> None:
        steps.append(progress)

    await client.call_tool(**params, progress_callback=record)
    return steps


async def call_and_cancel(client: Client, params: dict[str, Any]) -> None:
    async def cancel(progress: float, total: float | None, message: str | None) -> None:
        call.cancel()

    call = asyncio.create_task(client.call_tool(**params, progress_callback=cancel))
    await asyncio.wait([call])
    if not call.cancelled():
        call.result()


async def perform(client: Client, stack: AsyncExitStack, operation: str, params: Any = None) -> object:
    match operation:
        case "revision":
            return client.protocol_version
        case "instructions":
            return client.instructions
        case "listTools":
            return await client.list_tools()
        case "listPrompts":
            return await client.list_prompts()
        case "listResources":
            return await client.list_resources()
        case "listTemplates":
            return await client.list_resource_templates()
        case "getPrompt":
            return await client.get_prompt(**params)
        case "complete":
            return await client.complete(types.PromptReference(**params["ref"]), params["argument"])
        case "readResource":
            return await client.read_resource(**params)
        case "subscribe" if STATELESS:
            await stack.enter_async_context(client.listen(resource_subscriptions=[params["uri"]]))
        case "subscribe":
            await client.subscribe_resource(**params)
        case "updatedUris":
            return updated_uris
        case "callTool":
            return await client.call_tool(**params)
        case "callForProgress":
            return await call_for_progress(client, params)
        case "callAndCancel":
            await call_and_cancel(client, params)
        case _:
            raise ValueError(f"no operation {operation}")
    return None


async def main() -> None:
    async with AsyncExitStack() as stack:
        client = await connect(stack)
        while line := await asyncio.to_thread(sys.stdin.readline):
            try:
                result = await perform(client, stack, **json.loads(line))
            except Exception as error:
                print(json.dumps({"Err": repr(error)}), flush=True)
                continue
            if isinstance(result, BaseModel):
                result = result.model_dump(mode="json", by_alias=True, exclude_none=True)
            print(json.dumps({"Ok": result}), flush=True)


asyncio.run(main())
