import subprocess
import sys
from pathlib import Path

import pytest

from optverify.config.files import user_settings
from optverify.config.resolve import Config, resolve
from optverify.errors import InputError

ROOT = Path(__file__).parents[3]
PRESETS = ROOT / "config" / "presets"
CLEAN = """\
preset: cpu
results: mes résultats
trials: 10
training:
  flip: true
method_settings:
  tobyqa-trust-region: {ridge: 0.001}
"""


@pytest.fixture
def read(tmp_path):
    def read(content, **command_line):
        path = tmp_path / "é e.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return resolve(user_settings([path], command_line), PRESETS)[0]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("0.001", "1e-3").replace("10", "010").replace("true", "yes"),
        CLEAN.replace("mes résultats", "./mes résultats/").replace("flip: true", "<<: {flip: on}"),
    ],
    ids=["clean", "windows", "utf-16", "spellings", "more spellings"],
)
def test_files_as_people_save_them(read, content):
    config = read(content)
    assert (config.results, config.trials, config.training.flip) == ("mes résultats", 10, True)
    assert config.settings_of("tobyqa-trust-region")["ridge"] == 0.001
    assert Config.model_validate_json(config.model_dump_json()) == config


@pytest.mark.parametrize("name", ["no", "off", "2024.10", "2024-01-02"])
def test_a_name_stays_as_it_was_typed(read, name):
    assert read(f"results: {name}", preset="cpu").results == name


def test_the_home_folder_an_empty_file_and_the_order_of_layers(read):
    assert read("# nothing", preset="cpu", results="~/out").results == str(Path.home() / "out")
    training = read(CLEAN, training={"steps": "3"}).training
    assert (training.steps, training.flip, read(CLEAN, trials=4).trials) == (3, True, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "trials: 11", r"trials is given twice\n.*e.yaml\", line 8"),
        (CLEAN.replace("  flip", "\tflip"), r"\\t.*\n.*line 5"),
        (CLEAN.encode("cp1252"), "not plain text in UTF-8"),
        ("trials:10", "a space after the colon"),
    ],
    ids=["repeated key", "tab", "cp1252", "no space"],
)
def test_a_file_that_cannot_be_read_as_meant_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_workflow_reads_every_configfile_and_config_this_way(tmp_path):
    (tmp_path / "mine.yaml").write_text("rivals: {no: my_rival.Climber}\ntrials: 0", "utf-8-sig")
    command = [sys.executable, "-m", "snakemake", "--dry-run", "--snakefile", ROOT / "Snakefile"]
    (tmp_path / "more.yaml").write_text("methods: [randon]")
    # Snakemake itself keeps only the last of each.
    command += ["--configfile", "mine.yaml", "--config", "preset=smoke", "trials=3"]
    command += ["--configfile", "more.yaml", "-C", "checkpoints=[2]"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1 and "Traceback" not in run.stderr
    assert "rivals.no: my_rival:Climber: importing it raised" in run.stderr
    assert "did you mean random?" in run.stderr and "trials" not in run.stderr
