"""A server for the page's forms, with schemas as Pydantic writes them: `$defs`, unions with null, and defaults."""

import asyncio
import json
from typing import Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel

server = MCPServer("shop")
browsing: set[object] = set()


class Address(BaseModel):
    city: str
    floor: int | None = None


class Item(BaseModel):
    name: str
    metres: float = 1.0


@server.tool(structured_output=False)
def order(
    context: Context[Any, Any],
    id: int,
    size: Literal["small", "large"],
    gift: bool = True,
    address: Address | None = None,
    *,
    items: list[Item],
    note: str = "",
    coupon: str | None = None,
    tags: list[str] | None = None,
) -> str:
    """Writes back its arguments as they arrived, before any default was filled in."""
    return json.dumps((context.request_context.params or {})["arguments"], separators=(",", ":"))


@server.tool(structured_output=False)
def catalogue() -> str:
    """Returns ten million characters."""
    return "rope, oar\n" * 1_000_000


@server.tool()
async def browse() -> None:
    """Waits to be cancelled."""
    forever = asyncio.Event()
    browsing.add(forever)
    try:
        await forever.wait()
    finally:
        browsing.remove(forever)


@server.tool()
def browsers() -> int:
    """Counts the calls of `browse` that are waiting."""
    return len(browsing)


server.run()
