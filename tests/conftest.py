from functools import partial

import nengo
import pytest
from hypothesis import settings

import nengo_cerebellum as nc

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["nengo", "compiled"])
def Simulator(request):
    kind = nengo.Simulator if request.param == "nengo" else nc.Simulator
    return partial(kind, progress_bar=False)
