"""Saving, exporting and checkpoints treat a file that is there already as `open` does."""

import contextlib
import errno
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

import bocage
from bocage.callbacks import Checkpoint
from bocage.io.atomic import write_atomically

resource = pytest.importorskip("resource", reason="uses POSIX permissions")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="acts as several users")
X = np.random.default_rng(0).integers(50, size=(200, 2))
USER, OTHER, GROUP = 61001, 61002, 61003


def fit(rounds, *callbacks):
    return bocage.LGBMRegressor(n_estimators=rounds, n_jobs=1).fit(X, X[:, 0], callbacks=callbacks)


WRITERS = {
    "save": lambda path, rounds: fit(rounds).save(path),
    "export": lambda path, rounds: fit(rounds).export(path, format="lightgbm"),
    "checkpoint": lambda path, rounds: fit(rounds, Checkpoint(path, period=1)),
}


@pytest.fixture(params=WRITERS)
def write(request):
    return WRITERS[request.param]


@pytest.fixture
def path(write):
    """A file of one round, in a folder that every user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        write(Path(folder, "model"), 1)
        write(Path(folder, "model"), 2)  # imports all that a second write needs
        yield Path(folder, "model")
        os.chmod(folder, 0o700)


@contextlib.contextmanager
def without_privileges():
    before = os.geteuid()
    os.seteuid(before or USER)
    try:
        yield
    finally:
        os.seteuid(before)


def check_rewritten(write, path):
    before = path.stat()
    write(path, 3)
    after = path.stat()
    assert after.st_size > before.st_size
    for name in ("st_uid", "st_gid", "st_mode", "st_nlink"):
        assert getattr(after, name) == getattr(before, name)
    assert not list(path.parent.glob(".*"))


@as_root
def test_root_leaves_a_file_with_its_owner(write, path):
    os.chown(path, USER, GROUP)
    path.chmod(0o640)
    with path.open("rb") as reader:
        earlier = path.read_bytes()
        check_rewritten(write, path)
        assert reader.read() == earlier


@as_root
def test_a_file_that_is_shared_stays_its_owners(write, path):
    os.chown(path, OTHER, GROUP)
    path.chmod(0o666)
    with without_privileges():
        check_rewritten(write, path)


def test_a_read_only_file_is_refused(write, path):
    path.chmod(0o444)
    earlier = path.read_bytes()
    with without_privileges(), pytest.raises(PermissionError, match=str(path)):
        write(path, 3)
    assert path.read_bytes() == earlier


def test_a_writable_file_needs_no_writable_folder(write, path):
    path.chmod(0o666)
    path.parent.chmod(0o555)
    with without_privileges():
        check_rewritten(write, path)
        with pytest.raises(PermissionError, match="another"):
            write(path.with_name("another"), 1)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_both_names_of_a_linked_file_get_the_new_model(write, path, link):
    link(path, other := path.with_name("other"))
    check_rewritten(write, other)
    assert other.samefile(path)


def test_a_temporary_file_can_be_read_back_through_its_handle():
    with tempfile.NamedTemporaryFile() as file:
        write_atomically(file.name, [b"a ", b"model"])
        assert file.read() == b"a model"


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_file_shrinks_and_grows_and_survives_a_full_disk(tmp_path, is_linked):
    (path := tmp_path / "file").write_bytes(b"the first")
    if is_linked:
        os.link(path, tmp_path / "link")
    for content in (b"short", b"a longer one"):
        os.utime(path, (0, 0))
        write_atomically(path, [content[:2], content[2:]])
        assert path.read_bytes() == content
        assert path.stat().st_mtime > 0

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError) as raised:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            write_atomically(path, [bytes(200)])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert path.read_bytes() == b"a longer one"
