"""Starts the embedded FalkorDB, or connects to a database elsewhere."""

import asyncio
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import redis
from falkordb.asyncio import FalkorDB
from graphiti_core.driver.driver import GraphDriver
from graphiti_core.driver.falkordb_driver import FalkorDriver
from graphiti_core.driver.neo4j_driver import Neo4jDriver
from neo4j import GraphDatabase

from shapes import Binaries

# Relative, since a socket's path may be only about 100 bytes long.
SOCKET = "database.sock"
# No TCP port, and every write is on disk before it is answered.
SERVER_OPTIONS = f"--port 0 --unixsocket {SOCKET} --appendonly yes --appendfsync always --hz 2 --loglevel warning"
# CMD_INFO would keep a log of queries, with their text, that no delete reaches.
MODULE_OPTIONS = "CMD_INFO no NODE_CREATION_BUFFER 1024"
# Becomes the server, beside a shell that ends it when our end of the pipe closes, even if we were killed.
TETHER = 'exec 3<&0; (read -r line <&3; kill $$) >/dev/null 2>&1 & exec "$@"'
COMPACTING = asyncio.Lock()


class Falkor(FalkorDriver):
    def build_fulltext_query(self, query: str, group_ids: list[str] | None = None, max_query_length: int = 128) -> str:
        """Graphiti's query fails on a lone underscore, and finds nothing if it is long or its group has a hyphen."""
        words = [word for word in re.findall(r"\w+", query) if word.strip("_")]
        return super().build_fulltext_query(" ".join(words[: max_query_length // 2]), None, max_query_length)


def start_embedded(binaries: Binaries, ended: Callable[[], object]) -> str:
    """Runs FalkorDB in the working folder, and returns its address once it has loaded its data.

    falkordblite's own launcher is not used: its server is a daemon that outlives us, and saves only now and then.
    """
    if sys.platform == "win32":
        raise NotImplementedError("FalkorDB has no build for Windows")
    import fcntl

    with open("database.lock", "w") as lock:
        # The server inherits the lock, so a new one waits until the last has let go of the files.
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = [binaries.server, *SERVER_OPTIONS.split(), "--save", ""]
        command += ["--loadmodule", binaries.module, *MODULE_OPTIONS.split()]
        server = subprocess.Popen(
            ["/bin/sh", "-c", TETHER, "sh", *command],
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            pass_fds=[lock.fileno()],
        )
    threading.Thread(target=lambda: (server.wait(), ended()), daemon=True).start()
    while True:
        with suppress(redis.ConnectionError), redis.Redis(unix_socket_path=SOCKET) as client:
            client.ping()
            return f"unix:{SOCKET}"
        time.sleep(0.05)


async def compact(driver: FalkorDriver) -> None:
    """The append-only file holds deleted text until it is written anew. A rewrite under way began too early."""
    connection = driver.client.connection

    async def settled() -> None:
        while (await connection.info("persistence"))["aof_rewrite_in_progress"]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async with COMPACTING:
        await settled()
        await connection.bgrewriteaof()
        await settled()


def connect(url: str) -> GraphDriver:
    """Fails unless the database answers. Call it with no event loop, or a driver starts to index a default graph."""
    parts = urlsplit(url)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if parts.scheme.startswith(("bolt", "neo4j")):
        address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        with GraphDatabase.driver(address, auth=(user, password)) as probe:
            probe.verify_connectivity()
        return Neo4jDriver(address, user, password, database=parts.path.strip("/") or "neo4j")
    client = FalkorDB(
        unix_socket_path=parts.path if parts.scheme == "unix" else None,
        host=parts.hostname,
        port=parts.port or 6379,
        username=user or None,
        password=password or None,
        ssl=parts.scheme in ("falkors", "rediss"),
        ssl_check_hostname=True,
        socket_connect_timeout=10,
        socket_timeout=120,
        max_connections=1000,
    )
    return Falkor(falkor_db=client)
