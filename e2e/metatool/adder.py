"""A server on version 1 of the Python SDK. Its arguments are its name and its tools': all but `sdk_version` add."""

import sys
from importlib import import_module, metadata

# The linters have version 2, which lacks this module.
server = import_module("mcp.server.fastmcp").FastMCP(sys.argv[1], log_level="WARNING")


def add(a: int, b: int) -> str:
    return str(a + b)


def sdk_version() -> str:
    return metadata.version("mcp")


for name in sys.argv[2:]:
    server.add_tool(sdk_version if name == "sdk_version" else add, name=name)
server.run()
