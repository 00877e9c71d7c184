"""The shipped experiments on the VOR, its knock-outs, and ataxia.

Odd seeds turn at 0.4 Hz and even ones at 1 Hz; neither played a part in tuning.
"""

from figures import main

import nengo_cerebellum as nc
from nengo_cerebellum.experiments.animals.recording import all_trials
from nengo_cerebellum.experiments.measures import take_all


def findings(name, seed, **changes):
    protocol = nc.read_animal_protocol(name).varied(changes)
    trials = all_trials(nc.record_animals(protocol, 1, seed, cores=1))
    return take_all(protocol.measures, trials).to_dict()


def vor(seed):
    return findings("vor", seed, frequency=0.4 if seed % 2 else 1.0)


def knockouts(seed):
    return findings("knockouts", seed, frequency=0.4 if seed % 2 else 1.0)


def ataxia(seed):
    return findings("ataxia", seed)


if __name__ == "__main__":
    main([vor, knockouts, ataxia], seeds=5)
