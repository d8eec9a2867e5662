"""The threads that do the work, and the bounded line of requests before them."""

import asyncio
import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fastapi import Request

from ._limits import Limits
from ._refusals import Refusal, overloaded

Work = Callable[[threading.Event], bytes]
"""Makes a reply, and gives up soon after the event is set."""

CLIENT_LEFT = 499
"""The status of a reply that nobody reads."""

log = logging.getLogger("elsewise.serve")


def outcome(work: Work, stop: threading.Event) -> bytes | Refusal:
    """An exception's message may quote a row, so only its type and its place are logged."""
    try:
        return work(stop)
    except Refusal as refusal:
        return refusal
    except BaseException as error:
        if not stop.is_set():
            log.error("%s, raised at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        return Refusal(500, None, f"the model or the service failed, with {type(error).__name__}")


async def leaving(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class Workers:
    """Only the event loop's thread uses it.

    Attributes:
        held: Requests that are being read, waiting or worked on.
        working: Threads at work. One whose client has left counts until it has stopped.
    """

    def __init__(self, limits: Limits) -> None:
        self.held = self.working = 0
        self._limits = limits
        self._turns = asyncio.Semaphore(limits.workers)
        self._threads = ThreadPoolExecutor(limits.workers, "elsewise")

    @contextmanager
    def place(self) -> Iterator[None]:
        """A request takes one before its body is read, which bounds the memory."""
        if self.held >= self._limits.workers + self._limits.waiting:
            raise overloaded("the service is busy; try again")
        self.held += 1
        try:
            yield
        finally:
            self.held -= 1

    async def run(self, work: Work, request: Request) -> bytes:
        """Does the work in its turn, for as long as the client stays."""
        job, left = asyncio.create_task(self._in_turn(work)), asyncio.create_task(leaving(request))
        try:
            await asyncio.wait([job, left], return_when=asyncio.FIRST_COMPLETED)
            reply = job.result() if job.done() else Refusal(CLIENT_LEFT, None, "the client has left")
        finally:
            job.cancel()
            left.cancel()
        if isinstance(reply, Refusal):
            raise reply
        return reply

    async def _in_turn(self, work: Work) -> bytes | Refusal:
        seconds = self._limits.seconds
        try:
            async with asyncio.timeout(seconds):
                await self._turns.acquire()
        except TimeoutError:
            return overloaded(f"no worker was free within {seconds:g} seconds; try again")
        self.working += 1
        stop = threading.Event()
        running = asyncio.get_running_loop().run_in_executor(self._threads, outcome, work, stop)
        running.add_done_callback(self._end_turn)
        try:
            await asyncio.wait([running], timeout=seconds)
            if running.done():
                return running.result()
            return overloaded(f"the work took more than {seconds:g} seconds; try again, or with fewer rows")
        finally:
            stop.set()

    def _end_turn(self, _: object) -> None:
        self.working -= 1
        self._turns.release()
