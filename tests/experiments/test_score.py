"""Synthetic people against model subjects that do their schedules."""

import numpy as np
import pandas as pd
import pytest

import nengo_cerebellum as nc
from nengo_cerebellum.experiments.plan import schedule_table, unroll
from nengo_cerebellum.experiments.replay import deal

TRIAL = np.arange(1, 41)
ROTATION = np.where(TRIAL > 10, -30.0, 0)
CURVE = 25 * (1 - 0.8 ** np.maximum(TRIAL - 11, 0))


def read(tmp_path, people, **options):
    table = pd.concat(
        pd.DataFrame({"subject": f"p{n:03}", "trial": TRIAL, **own})
        for n, own in enumerate(people)
    )
    table.to_csv(tmp_path / "lab.csv", index=False)
    return nc.read_human(tmp_path / "lab.csv", **options)


def perfect(people, hands):
    """In place of a model: one subject for each person."""
    return people.assign(person=people.subject, hand_deg=hands)


def test_a_perfect_model_lies_at_the_noise_ceiling(tmp_path):
    noise = np.random.default_rng(0).normal(0, 5, (25, 40))
    noise[::2, 20] = np.nan
    people = read(
        tmp_path, ({"rotation_deg": ROTATION, "hand_deg": CURVE + x} for x in noise)
    )
    whole = nc.score(perfect(people, np.tile(CURVE, 25)), people).iloc[0]
    assert whole.ceiling == pytest.approx(5 / np.sqrt(25), rel=0.05)
    assert whole.two_state < whole.rms == pytest.approx(whole.ceiling, rel=0.2)
    assert whole.no_learning == pytest.approx(np.sqrt(np.mean(CURVE**2)), rel=0.02)


def test_a_missed_effect_shows_in_its_phase(tmp_path):
    clamp = np.where(TRIAL > 36, 0, np.nan)
    own = {"rotation_deg": ROTATION * (TRIAL <= 36), "clamp_deg": clamp}
    people = read(tmp_path, (own | {"hand_deg": CURVE + x} for x in (-1, 0, 1)))
    model = perfect(people, np.tile(CURVE - 6 * (TRIAL > 36), 3))
    scores = nc.score(model, people).set_index("phase")
    missed = (scores.people - scores.model).abs() > scores.margin
    assert missed[missed].index.to_list() == ["zero clamp"]
    assert scores.rms["zero clamp"] == pytest.approx(6)


def test_each_person_is_set_against_subjects_with_that_schedule(tmp_path):
    sizes = [1, 1, 1, 2]
    people = read(
        tmp_path, ({"rotation_deg": x * ROTATION, "hand_deg": x * CURVE} for x in sizes)
    )
    dealt = [person for _, person in deal(people, 2)]
    assert dealt == ["p000", "p003"]
    model = perfect(people, people.hand_deg).query("subject in @dealt")
    whole = nc.score(model, people).iloc[0]
    assert (whole.n, whole.rms, whole.ceiling) == pytest.approx((4, 0, 0), abs=1e-9)
    assert nc.score(model.query("subject == 'p003'"), people).n[0] == 1


def test_cycles_are_scored_as_cycles_beside_a_protocol(tmp_path):
    protocol = nc.Protocol(phases=[nc.Phase(name="a", trials=44, rotation_deg=-30)])
    cycles = pd.DataFrame(
        {"trial": range(1, 11), "hand_deg": CURVE.reshape(10, 4).mean(1)}
    )
    cycles.to_csv(tmp_path / "lab.csv", index=False)
    people = nc.read_human(tmp_path / "lab.csv", protocol, values={"mean_of": 4})
    model = schedule_table(unroll(protocol, "all", 0)).assign(
        group="all", subject=1, trial=range(1, 45), hand_deg=[*CURVE, 0, 0, 0, 0]
    )
    assert nc.score(model, people).rms[0] == pytest.approx(0, abs=1e-9)


def test_the_model_does_each_person_s_trials(tmp_path):
    targets, seen = np.resize([30, 30, 120], 40), TRIAL % 10 > 0
    own = {"target_deg": targets, "feedback": seen}
    people = read(
        tmp_path,
        (own | {"rotation_deg": x * ROTATION, "hand_deg": x * CURVE} for x in (1, -1)),
    )
    trials = nc.run_table(people, 2, cores=1)
    for column in "target_deg", "rotation_deg", "feedback", "phase":
        assert trials[column].to_list() == people[column].to_list()
    late = trials[trials.trial == 38]
    assert (late.hand_deg > 10).all()
    sides = [np.sign(np.angle(path[-1] @ [1, 1j], deg=True) - 30) for path in late.path]
    assert sides == [1, -1]
    with pytest.raises(nc.ProtocolError, match="has its own targets"):
        nc.run_table(people, changes={"targets_deg": [0]})
    with pytest.raises(nc.ProtocolError, match="has no targets"):
        nc.run_table(people.drop(columns="target_deg"))
