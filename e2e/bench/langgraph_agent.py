"""LangGraph's ReAct agent, at its fastest: `langgraph_agent.py CONFIG BASE_URL MODEL MAX_STEPS TASK`."""

# These packages have a virtual environment of their own, which the linters do not see.
# mypy: disable-error-code="import-not-found"

import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import uvloop
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools
from langchain_openai import ChatOpenAI
from langgraph.prebuilt import create_react_agent
from langsmith import tracing_context


async def main(config: str, base_url: str, model: str, max_steps: str, task: str) -> None:
    servers = json.loads(Path(config).read_text())["mcpServers"]
    client = MultiServerMCPClient({name: {"transport": "stdio", **server} for name, server in servers.items()})
    async with AsyncExitStack() as stack:
        tools = []
        for name in servers:
            # Tools loaded from a session share it; those of `client.get_tools()` start the server for every call.
            session = await stack.enter_async_context(client.session(name))
            # The adapter adds one more underscore, which makes toolbay's `SERVER__NAME`.
            tools += await load_mcp_tools(session, server_name=f"{name}_", tool_name_prefix=True)
        chat = ChatOpenAI(model=model, base_url=base_url, api_key="none", streaming=True, stream_usage=True)
        # Its successor, `langchain.agents.create_agent`, is no faster with few tools and slower with many.
        agent = create_react_agent(chat, tools)
        with tracing_context(enabled=False):
            # The model and the tools each take one of the graph's steps.
            state = await agent.ainvoke({"messages": [("user", task)]}, {"recursion_limit": 2 * int(max_steps) + 1})
        print(state["messages"][-1].content)


uvloop.run(main(*sys.argv[1:]))
