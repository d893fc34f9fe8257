# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp==2.4.1"]
# ///
"""An MCP server that keeps notes in a text file, one a line. See docs/own-server.md."""

import os
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

NOTES = Path(os.environ.get("NOTES_FILE", "~/notes.txt")).expanduser()
server = MCPServer("notes")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def find_notes(word: str = "") -> list[str]:
    """List the notes that contain a word, or all of them."""
    notes = NOTES.read_text(encoding="utf-8").splitlines() if NOTES.exists() else []
    return [note for note in notes if word.casefold() in note.casefold()]


@server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False))
def add_note(text: str) -> str:
    """Save a note of one line."""
    if text.splitlines() != [text]:
        raise ToolError("A note is one line, and cannot be empty.")
    with NOTES.open("a", encoding="utf-8") as file:
        file.write(text + "\n")
    return "Saved."


if __name__ == "__main__":
    server.run()
