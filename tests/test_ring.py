"""The sockets between Dask's ranks, with threads for ranks."""

import contextlib
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from cluster_data import intrude, stopping_classifier, table, write_certificate
from conftest import model_bytes
from numpy.testing import assert_array_equal

from bocage.distributed import joining
from bocage.distributed.joining import Roster, Tls, join, listen
from bocage.support.ranks import Ranks

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="workers need Linux or macOS")


class Job:
    def __init__(self, size):
        self.listeners = [listen("127.0.0.1") for _ in range(size)]
        self.roster = Roster([each.getsockname() for each in self.listeners])
        self.threads = ThreadPoolExecutor(size + 1)

    def start(self, rank, work, tls=None):
        def run():
            ring = join(rank, self.roster, self.listeners[rank], tls)
            with contextlib.closing(ring):
                return work(ring)

        return self.threads.submit(run)

    def run(self, work, tls=None):
        ranks = [self.start(rank, work, tls) for rank in range(len(self.listeners))]
        return [each.result(timeout=120) for each in ranks]


def gather_numbers(ring):
    return Ranks(ring).gather(ring.rank)


def check_collectives(ring):
    random = np.random.default_rng(0)
    # Empty runs, and runs far longer than a socket's buffer.
    for longest in (1, 2, 50, 1_500_000 // ring.size):
        counts = random.integers(longest, size=ring.size).tolist()
        owners = np.repeat(np.arange(ring.size), counts)
        values = random.integers(-(2**50), 2**50, size=(ring.size, len(owners)))
        own = values[ring.rank]

        ring.allgather(gathered := own.copy(), counts)
        assert_array_equal(gathered, values[owners, np.arange(len(owners))])
        ring.reduce_scatter(own, counts, sums := np.empty(counts[ring.rank], np.int64))
        assert_array_equal(sums, values.sum(axis=0)[owners == ring.rank])
        for reduction in ("sum", "max"):
            ring.allreduce(reduced := own.copy(), reduction)
            assert_array_equal(reduced, getattr(values, reduction)(axis=0))


@pytest.mark.parametrize("size", [1, 2, 3, 4, 7])
def test_collectives_agree_with_numpy(size):
    Job(size).run(check_collectives)


def test_collectives_agree_with_numpy_under_tls(tmp_path):
    tls = Tls(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    certificate = write_certificate(tmp_path)
    for context in tls:
        context.load_cert_chain(certificate)
        context.load_verify_locations(certificate)
        context.check_hostname, context.verify_mode = False, ssl.CERT_REQUIRED
    Job(5).run(check_collectives, tls)


def test_five_ranks_give_the_model_of_one():
    X, _, label, _ = table()

    def fit(ring):
        rows = np.array_split(np.arange(len(X)), ring.size)[ring.rank]
        model = stopping_classifier(tree_learner="data")
        return model_bytes(model.fit(X.iloc[rows], label[rows], comm=ring))

    assert set(Job(5).run(fit)) == {model_bytes(stopping_classifier().fit(X, label))}


def test_a_rank_that_leaves_ends_all_the_others():
    def gather_without_rank_2(ring):
        if ring.rank != 2:
            with pytest.raises(ConnectionError), Ranks(ring) as ranks:
                ranks.gather(None)

    Job(5).run(gather_without_rank_2)


def all_that_arrives(link):
    link.settimeout(60)
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while more := link.recv(1000):
            received += more
    return received


def test_strangers_get_a_challenge_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(joining, "_MOST_UNPROVEN", 3)
    job = Job(2)
    first = job.start(0, gather_numbers)
    with intrude(job.roster.addresses[0], tmp_path / "mark") as strangers:
        assert [len(all_that_arrives(link)) for link in strangers[2:]] == [32] * 3
        assert job.start(1, gather_numbers).result(60) == first.result(60) == [0, 1]
        assert [len(all_that_arrives(link)) for link in strangers[:2]] == [32] * 2
    assert not (tmp_path / "mark").exists()
    with pytest.raises(OSError):
        job.listeners[0].getsockname()


def test_a_proof_opens_only_the_link_that_it_was_made_for():
    job = Job(2)
    first = job.start(0, gather_numbers)
    another_job, ours = Roster(job.roster.addresses), bytes(32)
    for forge in (
        lambda theirs: another_job.sign("call", 0, 1, theirs + ours),
        lambda theirs: job.roster.sign("call", 0, 1, ours + ours),  # an earlier challenge
        lambda theirs: job.roster.sign("call", 1, 1, theirs + ours),
        lambda theirs: job.roster.sign("answer", 0, 1, theirs + ours),
    ):
        with socket.create_connection(job.roster.addresses[0]) as link:
            link.sendall(ours + forge(link.recv(32, socket.MSG_WAITALL)))
            assert all_that_arrives(link) == b""
    assert job.start(1, gather_numbers).result(60) == first.result(60) == [0, 1]


def test_a_rank_refuses_a_listener_without_the_secret():
    job = Job(2)
    rank = job.start(0, gather_numbers)
    with job.listeners[1] as impostor, impostor.accept()[0] as link:
        link.sendall(bytes(32))
        call = link.recv(64, socket.MSG_WAITALL)
        link.sendall(call[32:])  # the rank's own proof
        with pytest.raises(PermissionError, match="no rank of this job"):
            rank.result(60)
        assert job.roster.secret not in call + all_that_arrives(link)


def test_a_rank_that_gets_no_answer_gives_up_with_a_reason(monkeypatch):
    monkeypatch.setattr(joining, "_PATIENCE_SECONDS", 0.3)
    job = Job(2)
    with job.listeners[1], pytest.raises(TimeoutError, match="got no link"):
        job.start(0, gather_numbers).result(60)


def test_a_roster_keeps_its_secret_out_of_logs():
    roster = Roster([("127.0.0.1", 1)])
    assert repr(roster) == repr(replace(roster, secret=b"another"))
