"""The worker process: it answers requests on a connection until it is killed."""

import contextlib
import errno
import importlib
import multiprocessing
import os
import sys
import traceback
from dataclasses import replace
from multiprocessing.connection import Connection

from medbench.bench.measuring.memory import warm_allocator
from medbench.bench.measuring.runner import ContenderFault, MakerFault, NotInstalled
from medbench.bench.measuring.session import Session
from medbench.bench.measuring.task import Failure, Reply
from medbench.bench.measuring.timing import notice_pauses
from medbench.errors import InputError, TooLarge
from medbench.files import PACKAGE

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
OUR_FRAMES = (f"{PACKAGE}{os.sep}", "<frozen importlib", importlib.__file__, contextlib.__file__)


def serve(connection: Connection) -> None:
    worker = os.getpid()

    def send(message: object) -> None:
        if os.getpid() != worker:  # a contender forked, and its child has strayed back here
            os._exit(0)
        connection.send(message)

    notice_pauses()
    warm_allocator()
    # Each process of a contender's pool imports this module, and would do so on the clock.
    multiprocessing.set_forkserver_preload([__spec__.name])
    send(worker)
    sys.path += [folder for folder in connection.recv() if folder not in sys.path]
    session = Session(inputs=connection.recv(), announce=send)
    while True:
        method, arguments = connection.recv()
        try:
            reply = Reply(getattr(session, method)(*arguments))
        except BaseException as error:  # a contender may raise anything, SystemExit included
            sys.stderr.flush()
            reply = Reply(failure=_failure(error))
        send(reply)


def _failure(error: BaseException) -> Failure:
    if isinstance(error, MakerFault) and error.__cause__:
        failure = _failure(error.__cause__)
        return replace(failure, reason=f"its input could not be made: {failure.reason}")
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return Failure("machine", f"{error.strerror} in the temporary or cache folder")
    if isinstance(error, TooLarge):
        return Failure("too large", str(error))
    if isinstance(error, NotInstalled):
        return Failure("not installed", str(error))
    if isinstance(error, ContenderFault):
        return Failure("contender", str(error))
    summary = traceback.TracebackException.from_exception(error)
    _drop_our_frames(summary)
    reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {summary}"
    has_frames = bool(summary.stack) or isinstance(error, SyntaxError)
    return Failure("contender", reason, "".join(summary.format()) if has_frames else None)


def _drop_our_frames(summary: traceback.TracebackException) -> None:
    """Also from the exceptions that it was raised from, or that it groups."""
    summary.stack[:] = [each for each in summary.stack if not each.filename.startswith(OUR_FRAMES)]
    for other in (summary.__cause__, summary.__context__, *(summary.exceptions or ())):
        if other:
            _drop_our_frames(other)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
