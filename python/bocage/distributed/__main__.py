"""The program of a rank that a Dask worker starts."""

import sys
from pathlib import Path

from bocage.distributed.job import run_rank

if __name__ == "__main__":
    run_rank(Path(sys.argv[1]), int(sys.argv[2]))
