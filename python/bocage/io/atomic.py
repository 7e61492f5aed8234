"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def write_atomically(path: str | os.PathLike[str], chunks: Iterable[Any]) -> None:
    """Write `chunks` of bytes beside `path`, then rename. A failure leaves `path` as it was."""
    target = Path(path)
    if target.exists() and not target.is_file():
        # A pipe or a device must not be replaced by a file.
        with target.open("wb") as stream:
            stream.writelines(chunks)
        return
    target = target.resolve()
    draft = target.with_name(f".bocage-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
