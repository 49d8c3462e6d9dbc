"""Where the service is: the default endpoint, the addresses of a name, and a probe of one."""

import asyncio
import os
import re
import socket
import stat
import threading
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

_PROBE_STAY = 0.25  # seconds, by which a full service has turned it out
# The host may follow a source address.
_WITH_NAME = re.compile(r"(tcp://(?:.*;)?)(?![\d.]+:)(\w[\w.-]*)(:\d+)", re.ASCII)

_lookups: dict[str, Future[list[str]]] = {}  # the latest of each name
os.register_at_fork(after_in_child=_lookups.clear)


def default_endpoint() -> str:
    """Where wendd listens by default, in a folder where no other user can stand in for it."""
    if chosen := os.environ.get("WEND_ENDPOINT"):
        return chosen
    runtime = Path(os.environ.get("XDG_RUNTIME_DIR", ""))
    folder = runtime / "wend" if runtime.is_absolute() else Path(f"/tmp/wend-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} must be a folder that only this user can open")
    return f"ipc://{folder}/wend.sock"


async def probe(endpoint: str, patience: float) -> bool:
    """Whether a service greets a TCP connection that has shown no key yet, and lets it stay."""
    greeted = False
    try:
        async with asyncio.timeout(patience) as limit:
            url = urlsplit(endpoint)
            reader, writer = await asyncio.open_connection(url.hostname, url.port)
            with closing(writer):
                greeted = bool(await reader.read(1))
                limit.reschedule(asyncio.get_running_loop().time() + _PROBE_STAY)
                await reader.read()
    except TimeoutError:
        return greeted
    except (OSError, ValueError):
        pass
    return False


def has_name(endpoint: str) -> bool:
    return bool(_WITH_NAME.fullmatch(endpoint))


async def look_up(endpoint: str) -> list[str]:
    """An endpoint that has a name, with each of that name's addresses, those of IPv4 first.

    libzmq would look it up on the thread that carries all frames, and for one family alone.
    """
    [(before, name, port)] = _WITH_NAME.findall(endpoint)
    lookup = _lookups.get(name)
    if not lookup or lookup.done():
        lookup = Future()
        lookup.set_running_or_notify_cancel()  # so that no client cancels it for the others
        # Not in the loop's executor, which is the game's, and which asyncio.run() waits for.
        threading.Thread(target=_run_lookup, args=(name, lookup), daemon=True).start()
        _lookups[name] = lookup
    return [before + address + port for address in await asyncio.wrap_future(lookup)]


def _run_lookup(name: str, lookup: Future[list[str]]) -> None:
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        lookup.set_exception(ConnectionError(f"can't look up its host: {error}"))
    else:
        hosts = sorted((address[0] for *_, address in found), key=lambda host: ":" in host)
        lookup.set_result([f"[{host}]" if ":" in host else host for host in hosts])
