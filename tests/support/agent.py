"""A real MCP client, talking to `prjudge mcp` in its own process."""

import contextlib
import os

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from support.cli import PRJUDGE


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client, self.progress = portal, client, []

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, name, **arguments):
        """A future, which can be cancelled."""

        async def note(progress, total, message):
            self.progress.append(message)

        return self.portal.start_task_soon(
            lambda: self.client.call_tool(name, arguments, progress_callback=note)
        )

    def call(self, name, **arguments):
        result = self.start(name, **arguments).result()
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, name, **arguments):
        result = self.start(name, **arguments).result()
        assert result.is_error, result.content
        return result.content[0].text


@contextlib.contextmanager
def agent(*arguments, env=None, cwd=None, protocol="auto"):
    """`protocol` is "auto", or "legacy" for the handshake before 2026."""
    environment = {"PATH": os.environ["PATH"], "HOME": os.devnull, **(env or {})}
    server = StdioServerParameters(
        command=PRJUDGE[0], args=[*PRJUDGE[1:], "mcp", *arguments], env=environment, cwd=cwd
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=protocol)) as client,
    ):
        yield Agent(portal, client)
