import pytest

from optverify.errors import InputError

SPACE = {
    "learning_rate": {"low": 0.01, "high": 0.1, "log": True},
    "one_minus_momentum": "0.1",
    "weight_decay": {"low": 1e-4, "high": 1e-4, "log": True},
    "dropout": 0,
    "augmentation": {"low": 0, "high": 1},
    "label_smoothing": 0,
}


@pytest.mark.filterwarnings("ignore:.*budget")
def test_pinned_hyperparameters_keep_their_values_while_the_rest_are_searched(configure, carry_out):
    methods = ["tobyqa-trust-region", "random"]
    study = carry_out(configure(space=SPACE, methods=methods, scenarios=["monotone"]))
    for name in ("trials", "scores"):
        pinned = study.table(name)[["one_minus_momentum", "weight_decay", "dropout"]]
        assert pinned.drop_duplicates().to_numpy().tolist() == [[0.1, 1e-4, 0]]
    searched = study.table("trials").groupby("method")[["learning_rate", "augmentation"]]
    assert (searched.nunique() > 2).all(axis=None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"space": SPACE | {"dropout": 1}}, "dropout.high must be below 1"),
        ({"space": SPACE | {"learning_rate": 0.1, "augmentation": 0}}, "every parameter is pinned"),
        ({"training": {"network": "vgg11"}}, "training.network: vgg11 cannot take image_size=8"),
        ({"data": "torchvision:MNSIT"}, "did you mean mnist"),
    ],
)
def test_a_slip_is_named_before_any_job(configure, changes, message):
    with pytest.raises(InputError, match=message):
        configure(**changes)


def test_a_large_runs_tables_are_the_same_however_it_is_split_and_stored(
    configure, carry_out, monkeypatch
):
    for module in ("study", "tables"):
        monkeypatch.setattr(f"optverify.studies.stage2.{module}.MOST_PROBED", 1)
    usual = {"seeds": [0, 1], "scenarios": ["monotone"]}
    plain = carry_out(configure(**usual), analyse=False)
    packed = carry_out(configure(name="b", seeds_per_job=2, compress_trials=True, **usual))
    assert packed.path("trials").read_bytes().startswith(b"\x1f\x8b")
    assert packed.table("trials").loss.equals(plain.table("trials").loss)
    assert packed.table("probe").equals(plain.table("probe"))
    assert set(plain.table("probe").seed) == {0}
