"""The worker process: it answers requests on a connection until it is killed."""

import errno
import os
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from medbench.bench.measuring.memory import warm_allocator
from medbench.bench.measuring.session import Session
from medbench.bench.measuring.task import Failure, Reply
from medbench.bench.measuring.timing import notice_pauses
from medbench.clustering.contenders.runner import ContenderFault, NotInstalled
from medbench.errors import InputError, TooLarge

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PACKAGE = str(Path(__file__).parents[2])


def serve(connection: Connection) -> None:
    worker = os.getpid()

    def send(message: object) -> None:
        if os.getpid() != worker:  # a contender forked, and its child has strayed back here
            os._exit(0)
        connection.send(message)

    notice_pauses()
    warm_allocator()
    send(worker)
    sys.path += [folder for folder in connection.recv() if folder not in sys.path]
    bench = Session(announce=send)
    while True:
        method, arguments = connection.recv()
        try:
            reply = Reply(getattr(bench, method)(*arguments))
        except BaseException as error:  # a contender may raise anything, SystemExit included
            sys.stderr.flush()
            reply = Reply(failure=_failure(error))
        send(reply)


def _failure(error: BaseException) -> Failure:
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return Failure("machine", f"{error.strerror} in the temporary or cache folder")
    if isinstance(error, TooLarge):
        return Failure("too large", str(error))
    if isinstance(error, NotInstalled):
        return Failure("not installed", str(error))
    if isinstance(error, ContenderFault):
        return Failure("contender", str(error))
    summary = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in summary.stack if not frame.filename.startswith(PACKAGE)]
    summary.stack[:] = theirs or summary.stack
    reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {summary}"
    return Failure("contender", reason, "".join(summary.format()))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
