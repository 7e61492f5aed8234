"""The program of a rank that a Dask worker starts."""

import socket
import sys

from bocage.distributed.job import run_rank

if __name__ == "__main__":
    channel, listener, worker_pid = map(int, sys.argv[1:])
    run_rank(socket.socket(fileno=channel), socket.socket(fileno=listener), worker_pid)
