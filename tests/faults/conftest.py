import contextlib
import functools

import pytest

pytest.register_assert_rewrite("fault_cluster", "fault_process")

from fault_cluster import EPOCHS, Cluster, outcome  # noqa: E402


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The outcome of `roam train` with no actors."""

    @functools.cache
    def train(kind, epochs):
        cluster = Cluster(tmp_path_factory.mktemp(kind), kind, epochs, None)
        with contextlib.closing(cluster):
            assert cluster.train().wait() == 0
            return outcome(cluster.run)

    return train


@pytest.fixture
def make_cluster(tmp_path_factory, undisturbed):
    with contextlib.ExitStack() as clusters:

        def make(kind="slope", epochs=EPOCHS):
            cluster = Cluster(tmp_path_factory.mktemp("cluster"), kind, epochs, undisturbed)
            return clusters.enter_context(contextlib.closing(cluster))

        yield make


@pytest.fixture
def cluster(make_cluster):
    return make_cluster()
