import pytest

from nengo_cerebellum.mocap import synthetic_catches
from nengo_cerebellum.synergies import find_working_range, train_controller


@pytest.fixture(scope="session")
def movements():
    return synthetic_catches(body=3, seed=7)


@pytest.fixture(scope="session")
def region(movements):
    return find_working_range(movements)


@pytest.fixture(scope="session")
def stable(movements, region):
    return train_controller(movements, restarts=1, working_range=region)
