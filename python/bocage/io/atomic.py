"""Writing a file so that it appears whole or not at all, and otherwise as `open` would."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

#: The folder takes no new file, the owner cannot be copied, or the file is a mount point.
_CANNOT_REPLACE = {errno.EACCES, errno.EPERM, errno.EROFS, errno.EINVAL, errno.ENOTSUP, errno.EBUSY}


def write_atomically(path: str | os.PathLike[str], chunks: Iterable[Any]) -> None:
    """Write `chunks` of bytes beside `path`, then rename. A failure leaves `path` as it was.

    A file keeps its owner, group, permissions and links. Where a new file could not have them,
    the old one is overwritten, and then a crash can leave it damaged.
    """
    target, chunks = Path(path), list(chunks)
    try:
        if not target.exists():
            _rename_draft(target.resolve(), chunks, None)
        elif target.is_file():
            _rewrite(target, chunks)
        else:  # a pipe or a device
            with target.open("wb") as stream:
                stream.writelines(chunks)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None


def _rewrite(target: Path, chunks: Sequence[Any]) -> None:
    os.close(os.open(target, os.O_WRONLY))  # a rename would not ask whether we may write to it
    old = target.stat()
    # An empty file is most often a temporary one, which the caller holds open to read it back.
    if old.st_nlink == 1 and old.st_size > 0:
        try:
            return _rename_draft(target.resolve(), chunks, old)
        except OSError as error:
            if error.errno not in _CANNOT_REPLACE:
                raise
    _overwrite(target, chunks, old.st_size)


def _rename_draft(target: Path, chunks: Sequence[Any], old: os.stat_result | None) -> None:
    draft = target.with_name(f".bocage-{secrets.token_hex(8)}.tmp")
    mode = 0o666 if old is None else 0o600  # so that nobody opens a private file's draft
    stream = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    try:
        with stream:
            if old is not None:
                new = draft.stat()
                if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    os.fchown(stream.fileno(), old.st_uid, old.st_gid)
                shutil.copystat(target, draft)
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(target: Path, chunks: Sequence[Any], old_size: int) -> None:
    content = memoryview(b"".join(chunks))
    # What lies past the old end goes first, so that a full disk leaves the old content whole.
    try:
        with target.open("ab") as stream:
            stream.write(content[old_size:])
    except BaseException:
        os.truncate(target, old_size)
        raise
    with target.open("r+b") as stream:
        stream.write(content[:old_size])
        stream.truncate(len(content))
        os.fsync(stream.fileno())
