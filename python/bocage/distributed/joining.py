"""How the ranks of a job find each other, and keep everyone else out.

Both ends of a link prove that they know the job's secret, by signing a challenge from each. Until
then they exchange only a few bytes of fixed length, and the secret itself never travels here.
"""

import asyncio
import contextlib
import functools
import hmac
import secrets
import socket
import ssl
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from bocage.distributed.ring import Ring, distances

Address = tuple[str, int]
Links = dict[int, socket.socket]  # by distance
_BYTES = 32  # of a challenge, and of a signature
_PATIENCE_SECONDS = 120.0
_RETRY_SECONDS = 0.05
#: Beyond this many, the oldest connection that has proved nothing is dropped. A rank calls again.
_MOST_UNPROVEN = 128


class Tls(NamedTuple):
    listening: ssl.SSLContext
    calling: ssl.SSLContext


@dataclass(frozen=True)
class Roster:
    """Where each rank listens. It must reach the ranks through a channel that is trusted."""

    addresses: Sequence[Address]
    # Dask logs the arguments of a call that fails.
    secret: bytes = field(default_factory=lambda: secrets.token_bytes(_BYTES), repr=False)

    def sign(self, role: str, callee: int, distance: int, challenges: bytes) -> bytes:
        """A signature that is good for one end of one link, once."""
        return hmac.digest(
            self.secret, f"{role} {callee} {distance} ".encode() + challenges, "sha256"
        )


def listen(host: str) -> socket.socket:
    """A listener on a free port of one address."""
    family, *_, address = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
    return socket.create_server(address, family=family)


def join(rank: int, roster: Roster, listener: socket.socket, tls: Tls | None = None) -> Ring:
    """Call the ranks before this one, admit those after it, and close `listener`."""
    with listener:
        before, after = asyncio.run(_link_up(rank, roster, listener))
    for link in (*before.values(), *after.values()):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.settimeout(_PATIENCE_SECONDS)
    if tls is not None:
        before, after = _encrypted(before, after, tls)
    return Ring(rank, len(roster.addresses), before, after)


async def _link_up(rank: int, roster: Roster, listener: socket.socket) -> tuple[Links, Links]:
    size = len(roster.addresses)
    callees = {distance: (rank - distance) % size for distance in distances(size)}
    calls = asyncio.gather(*(_call(callee, at, roster) for at, callee in callees.items()))
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            before, after = await asyncio.gather(calls, _admit(rank, roster, listener))
    except TimeoutError:
        raise TimeoutError(
            f"Rank {rank} at {roster.addresses[rank]} got no link to some of the others. Workers "
            "must be able to reach each other on any TCP port."
        ) from None
    return dict(zip(callees, before, strict=True)), after


async def _call(callee: int, distance: int, roster: Roster) -> socket.socket:
    loop, address = asyncio.get_running_loop(), roster.addresses[callee]
    while True:
        with contextlib.ExitStack() as unless_linked:
            family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
            link = unless_linked.enter_context(socket.socket(family))
            link.setblocking(False)
            with contextlib.suppress(ConnectionResetError, BrokenPipeError):
                await loop.sock_connect(link, address)
                ours = secrets.token_bytes(_BYTES)
                challenges = await _read(link) + ours
                await loop.sock_sendall(
                    link, ours + roster.sign("call", callee, distance, challenges)
                )
                answer = roster.sign("answer", callee, distance, challenges)
                if not hmac.compare_digest(await _read(link), answer):
                    raise PermissionError(f"What listens at {address} is no rank of this job.")
                unless_linked.pop_all()
                return link
        await asyncio.sleep(_RETRY_SECONDS)


async def _admit(rank: int, roster: Roster, listener: socket.socket) -> Links:
    """Callers are examined side by side, so that a silent one holds nobody up."""
    loop = asyncio.get_running_loop()
    awaited = {distance: loop.create_future() for distance in distances(len(roster.addresses))}
    unproven: list[asyncio.Task[None]] = []

    async def examine(link: socket.socket) -> None:
        with contextlib.suppress(OSError), contextlib.ExitStack() as unless_linked:
            unless_linked.enter_context(link)
            await loop.sock_sendall(link, ours := secrets.token_bytes(_BYTES))
            challenges, proof = ours + await _read(link), await _read(link)
            for distance, place in awaited.items():
                if hmac.compare_digest(proof, roster.sign("call", rank, distance, challenges)):
                    await loop.sock_sendall(link, roster.sign("answer", rank, distance, challenges))
                    place.set_result(link)
                    unless_linked.pop_all()

    def accept() -> None:
        with contextlib.suppress(OSError):  # a caller may hang up before it is accepted
            link = listener.accept()[0]
            link.setblocking(False)
            unproven[:] = [task for task in unproven if not task.done()]
            unproven.append(loop.create_task(examine(link)))
            if len(unproven) > _MOST_UNPROVEN:
                unproven.pop(0).cancel()

    listener.setblocking(False)
    loop.add_reader(listener, accept)
    try:
        return {distance: await place for distance, place in awaited.items()}
    finally:
        loop.remove_reader(listener)


async def _read(link: socket.socket) -> bytes:
    """A challenge or a signature."""
    received = b""
    while len(received) < _BYTES:
        if not (more := await asyncio.get_running_loop().sock_recv(link, _BYTES - len(received))):
            raise ConnectionResetError
        received += more
    return received


def _encrypted(before: Links, after: Links, tls: Tls) -> tuple[Links, Links]:
    # A ticket would lie unread, and closing a link with unread bytes can lose its last message.
    tls.listening.num_tickets = 0
    with ThreadPoolExecutor(1) as other_thread:  # or every rank would wait for its neighbour
        wrap = functools.partial(tls.listening.wrap_socket, server_side=True)
        admitted = other_thread.map(wrap, after.values())
        called: Links = {
            distance: tls.calling.wrap_socket(link) for distance, link in before.items()
        }
        return called, dict(zip(after, admitted, strict=True))
