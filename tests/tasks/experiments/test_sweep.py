import os
import signal

import pandas as pd
import pytest

import nengo_cerebellum as nc

SHORT = nc.Protocol(
    subject=nc.Subject(granule=300), phases=[nc.Phase(name="a", trials=4, curl=13)]
)
GRID = {"a.curl": [5, 13], "models": ["inverse", "none"]}


def test_a_failed_run_is_reported_and_the_rest_go_on(tmp_path):
    sweep = nc.Sweep(SHORT, {"distance": [0.5, 0.1]}, seeds=1)
    table = sweep.run(tmp_path, cores=1)
    assert "out of reach" in table.failure[0]
    assert table.distance.to_list() == [0.5, *[0.1] * 4]
    assert table.value[1:].notna().all()


def test_only_missing_runs_are_done(tmp_path):
    first = nc.Sweep(SHORT, GRID, seeds=1).run(tmp_path, cores=1)
    assert first.query("measure == 'a: error_mm, last 8'").value.nunique() == 4
    lost, damaged, *_ = tmp_path.iterdir()
    lost.unlink()
    damaged.write_text("{")
    steps = []
    again = nc.Sweep(SHORT, GRID, seeds=1).run(tmp_path, 1, on_runs=steps.append)
    assert steps == [2, 1, 1]
    pd.testing.assert_frame_equal(first, again, check_exact=True)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"delai": [0]}, "'delay'"),
        ({"delay": [0, -1]}, "delay"),
        ({"delay": []}, "list of values"),
        ({"delay": [0, 0]}, "twice"),
        (dict.fromkeys(["granule", "a.trials"], tuple(range(1, 1000))), "100,000"),
    ],
)
def test_a_wrong_grid_is_refused(grid, message):
    with pytest.raises(ValueError, match=message):
        nc.Sweep(SHORT, grid)


@pytest.mark.slow
def test_one_core_two_and_a_cluster_that_loses_a_worker_agree(tmp_path):
    from distributed import Client, LocalCluster

    sweep = nc.Sweep(SHORT.varied({"a.trials": 24}), GRID, seeds=3)
    tables = [sweep.run(tmp_path / str(cores), cores) for cores in (1, 2)]
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        workers, done = list(client.run(os.getpid).values()), []

        def kill_one_midway(count):
            done.append(count)
            if sum(done) == 3:
                os.kill(workers.pop(), signal.SIGKILL)

        address = cluster.scheduler_address
        tables.append(sweep.run(tmp_path / "dask", None, address, kill_one_midway))
    assert (len(workers), len(tables[0]), set(tables[0].failure)) == (1, 48, {""})
    for table in tables[1:]:
        pd.testing.assert_frame_equal(tables[0], table, check_exact=True)
