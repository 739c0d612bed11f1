from pathlib import Path

import pytest

from optverify.config.resolve import PRESETS, resolve
from optverify.errors import InputError
from optverify.studies.stage2.checks import grid_points
from optverify.studies.stage2.study import Stage2

FOLDER = Path(__file__).parents[3] / "config"


def resolved(**overrides):
    return resolve({"preset": "cpu", **overrides}, FOLDER / "presets")[0]


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_valid_and_tunes_all_methods_alike(preset):
    config, line = resolve({"preset": preset}, FOLDER / "presets")
    assert line.startswith(f"Preset {preset}:")
    assert {len(grid_points(grid)) for grid in config.tuning.grids.values()} == {4}


def test_strings_from_the_command_line_are_converted_and_merged():
    config = resolved(
        seeds=["3", "4"],
        training={"steps": "7", "flip": "false"},
        method_settings={"tobyqa-trust-region": {"ridge": "1e-3"}},
    )
    assert (config.seeds, config.training.steps, config.training.flip) == ([3, 4], 7, False)
    assert config.training.width == resolved().training.width
    assert config.settings_of("no-time")["ridge"] == 0.001


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"trails": 3}, "trails: unknown key; did you mean trials?"),
        ({"training": {"stpes": 3}}, "training.stpes: unknown key; did you mean steps?"),
        ({"flip": True}, "flip: unknown key; did you mean training.flip?"),
        ({"training.steps": 3}, "unknown key; write training: {steps: …}"),
        ({"training": {"steps:3": None}}, "put a space after the colon"),
        ({"results": None}, "results: has no value"),
        ({"seeds": 3}, "seeds: write a list in brackets"),
        ({"results": 20240102}, "results: should be text"),
        ({"results": "out/{seed}"}, "results: Snakemake reads braces"),
        ({"results": f"{__file__}/out"}, "results: a file is in the way"),
        ({"trials": 0}, "trials: Input should be greater than or equal to 1 (got 0)"),
        ({"seeds": [1, 1]}, "seeds: 1 is listed more than once"),
        ({"seeds": [1000]}, "seeds [1000] are also tuning.seeds"),
        ({"methods": ["rnadom"]}, "unknown method 'rnadom'; did you mean random?"),
        ({"scenarios": ["static"]}, "scenarios must include monotone"),
        ({"seeds": "0..99999999999"}, "seeds: List should have at most 1000 items"),
        ({"studies": ["stage3"]}, "studies.0: unknown study; did you mean stage"),
        ({"name": "cache"}, "name: use letters"),
        ({"task": "image"}, "task: unknown task; did you mean images?"),
        ({"task": "landscapes", "drift": {"noise": 1}}, "drift: only the task `images` reads"),
        ({"task": "landscapes", "scenarios": ["jump"]}, "scenario 'jump'; did you mean jumps?"),
        ({"subsets": [{"seeds": 0}]}, "methods: none is left to run"),
        ({"compare": [{"method": "tobyqa", "against": ["optuna-gp"]}]}, "unknown method 'optuna"),
        ({"compare": [{"method": "random", "against": ["random"]}]}, "compared with itself"),
        ({"compare": [{"method": "start", "against": ["random"]}] * 2}, "with random twice"),
        ({"compare": [{"method": "start", "against": ["random"], "margin": 2}]}, "are 0.02"),
        ({"preset": "fast"}, "preset: 'fast' is none of"),
        ({"data": "no/such/folder"}, "data: 'no/such/folder' is not"),
        ({"method_settings": {"gp-bo": {"intial": 4}}}, "gp-bo.intial: unknown key; did you mean"),
        ({"method_settings": {"no-time": {"radius": 0.1}}}, "an ablation takes the settings of"),
        ({"tuning": {"grids": {"gp-bo": {"initial": [0]}}}}, "tuning.grids.gp-bo.initial"),
        ({"space": {"dropout": {"low": 0, "high": 0.1}}}, "space.learning_rate: Field required"),
    ],
)
def test_a_mistake_is_named(overrides, message):
    with pytest.raises(InputError) as error:
        resolved(**overrides)
    assert message in str(error.value)


def test_a_seeds_plan_does_not_depend_on_other_seeds_or_stages():
    other = resolved(seeds=[0, 99], stage1={"cases": 33})
    one, two = (Stage2.configured(config).jobs["primary-0"] for config in (resolved(), other))
    assert one == two


def test_the_manual_explains_every_key():
    manual = (FOLDER / "README.md").read_text("utf-8")
    config = resolved().model_dump()
    tables = ("training", "split", "drift", "tuning", "stage1", "paper_suite", "qmamba")
    keys = [
        *(k for k in config if k not in tables),
        *(f"{t}.{k}" for t in tables for k in config[t]),
    ]
    assert [key for key in keys if f"`{key}`" not in manual] == []
