"""Serves graphiti-core on loopback for as long as its standard input stays open.

The first line of that input holds the settings, so that no secret shows in the process list.
The first line of the output is the port.
"""

import asyncio
import logging
import os
import signal
import sys
import threading
from typing import NoReturn

import uvicorn

from api import create_app
from database import connect, start_embedded
from graph import Graphs
from shapes import Settings


def leave(reason: str = "") -> NoReturn:
    """There is no orderly way out to get wrong: what was confirmed is on disk, and the rest is sent again."""
    try:
        print(reason, file=sys.stderr, flush=True)
    finally:
        os._exit(1 if reason else 0)


def leave_with_parent() -> None:
    sys.stdin.buffer.read()
    leave()


class Server(uvicorn.Server):
    async def main_loop(self) -> None:
        """Uvicorn's own loop wakes ten times a second to look for signals."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: leave())
        print(self.servers[0].sockets[0].getsockname()[1], flush=True)
        await asyncio.Event().wait()


def main() -> None:
    os.umask(0o077)
    # Graphiti logs a failed query with its parameters, which hold session text.
    logging.disable()
    settings = Settings.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=leave_with_parent, daemon=True).start()
    database = settings.database
    url = database if isinstance(database, str) else start_embedded(database, lambda: leave("The database ended."))
    app = create_app(Graphs(connect(url), settings), settings.token)
    Server(uvicorn.Config(app, host="127.0.0.1", port=0, log_config=None, lifespan="off")).run()


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        leave(f"{type(error).__name__}: {error}")
