"""What is recorded is what happened, with flytekit's own programs."""

from flyteidl.core.catalog_pb2 import CatalogCacheStatus
from flyteidl.core.execution_pb2 import WorkflowExecution
from flytekit.models.filters import Equal

from flows import outcomes


def test_a_map_launched_alone_runs_as_a_map(backend):
    assert backend.start(outcomes.triples, n=[1, 2, 3]).result() == [3, 6, 9]


def test_a_map_launched_alone_gives_a_bound_list_whole_to_each_element(backend):
    run = backend.start(outcomes.scaled, factors=[4, 6], n=[1, 2, 3])
    assert run.result() == [10, 20, 30]


def test_a_task_without_outputs_is_cached_whatever_the_order_of_a_dict(
    backend, journal
):
    statuses = []
    for options in ({"b": {"y": 1, "x": 2}, "a": 3}, {"a": 3, "b": {"x": 2, "y": 1}}):
        run = backend.start(outcomes.note, journal=journal.path, options=options)
        assert run.wait() == "SUCCEEDED"
        [node] = run.phases()
        statuses.append(run.node(node).closure.task_node_metadata.cache_status)

    assert statuses == [
        CatalogCacheStatus.CACHE_POPULATED,
        CatalogCacheStatus.CACHE_HIT,
    ]
    assert journal.names("start") == ["note"]


def test_a_terminated_eager_task_ends_after_its_child(backend, journal):
    run = backend.start(outcomes.patron, journal=journal.path)
    run.until_recorded(journal, "beat", "linger")

    run.terminate("enough")

    assert run.wait() == "ABORTED"
    [child], _ = backend.remote.client.list_executions_paginated(
        run.execution.id.project,
        run.execution.id.domain,
        filters=[Equal("execution_tag.value", run.name)],
    )
    assert child.closure.phase == WorkflowExecution.ABORTED


def test_flytes_api_shows_a_dynamic_task_as_flyte_does(backend):
    run = backend.start(outcomes.clumsy)
    assert "stumbled" in run.failure().message
    [node] = run.phases()
    assert run.attempts(node) == ["SUCCEEDED", "SUCCEEDED"]


def test_a_pool_and_a_label_are_accepted_where_none_is_configured(backend):
    options = {"cluster_pool": "gpu", "execution_cluster_label": "west"}
    assert backend.launch(outcomes.triple, {"n": 2}, **options).result() == 6
