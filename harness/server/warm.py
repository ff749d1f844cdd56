"""An MCP server that does its slow preparation while the agent is still reading its tools."""

import os
import threading
from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.types import Tool


class WarmingServer(MCPServer):
    """Under `run`, calls `warm_up` in the background once a client has asked for the tools."""

    def __init__(self, name: str, warm_up: Callable[[], None], **settings: Any) -> None:
        super().__init__(name, **settings)
        self._warming = threading.Thread(target=warm_up, daemon=True)
        self._due = False

    async def list_tools(self) -> list[Tool]:
        if self._due:
            self._due = False
            self._warming.start()
        return await super().list_tools()

    def run(self, *transport: Any, **options: Any) -> None:
        self._due = True
        super().run(*transport, **options)
        if self._warming.is_alive():
            # Python aborts if it ends a thread that is inside torch. No file is left half written,
            # and the database's workers end with this process.
            os._exit(0)
