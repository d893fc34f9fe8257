"""FastMCP as a gateway, at its fastest: `fastmcp_gateway.py CONFIG [PORT]`, on stdio when there is no port."""

import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import uvloop
from fastmcp import Client, FastMCP
from fastmcp.mcp_config import MCPConfig
from fastmcp.server import create_proxy


async def main(config: str, port: str | None = None) -> None:
    gateway = FastMCP("gateway")
    async with AsyncExitStack() as stack:
        for name, server in MCPConfig.from_dict(json.loads(Path(config).read_text())).mcpServers.items():
            # A connected client is shared by all requests; otherwise each request opens a session of its own.
            client = await stack.enter_async_context(Client(server.to_transport(), mode="legacy"))
            gateway.mount(create_proxy(client), namespace=name)
        if port is None:
            await gateway.run_stdio_async(show_banner=False, log_level="warning")
        else:
            await gateway.run_http_async(
                show_banner=False, log_level="warning", host="127.0.0.1", port=int(port), json_response=True
            )


uvloop.run(main(*sys.argv[1:]))
