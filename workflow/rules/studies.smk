# The one chain of rules, run → gather → analyse → record, which every study gets under its own name.

from dataclasses import replace

from optverify.stats.claims import why_closed
from optverify.studies.registry import STUDIES, records
from optverify.studies.tuning.study import Tuning

RUNS = {name: kind.configured(SETTINGS) for name, kind in STUDIES.items()}
try:
    RECORDS = list(records(RECORDED, SETTINGS.cache, SETTINGS.out))
except ValueError as error:
    sys.exit(f"A record in {RECORDED} cannot be read: {error}")
# A study of one's own is shown with no record of ours, and its record in no other report.
SHOWN = [
    replace(record, replayed=SETTINGS.replay)
    for record in RECORDS
    if not (record.is_own or RUNS[record.name].is_own)
]


def step_rule(title, study, step, sources, made, asks=None, joins=None, rank=20, **given):
    """`step` is a function of studies/chain.py. With no `asks`, it stays on the login node.

    The short steps go first, since other jobs may wait for them.
    """
    logged_as = "{job}" if step == "run" else step

    # No input may be ancient(): behind one that is remade, Snakemake skips a job's other triggers.
    rule:
        name:
            title
        input:
            *sources,
        output:
            *made,
        log:
            f"{study.analysed_in or study.root}/logs/{logged_as}.log",
        priority: rank
        group:
            joins
        localrule: asks is None
        resources:
            **(asks or {}),
        params:
            **given,
            step=step,
            # Snakemake leaves a parameter derived from the output untracked, so the others alone
            # decide what runs again.
            study=lambda w, output: study.fresh(),
        script:
            "../scripts/step.py"


def code_of(study, module, others=list):
    modules = list(filter(None, ["optverify.studies.chain", study.module(module)]))
    return lambda w: code_fingerprint(*modules, *others())


def job_files(study, names):
    return [f"{study.folder}/jobs/{name}.json" for name in names]


def gathered(study):
    others = [str(study.root / name) for name in (*study.other_outputs, "provenance.json")]
    tables = [report(str(study.path(name)), category=study.name) for name in study.raw_tables]
    return tables + [path if Path(path).suffix else directory(path) for path in others]


def analysed(study):
    return [str(path) for path in (study.claims_file, *map(study.path, study.analysis_tables))]


def results_of(study):
    """Nothing, if a claim that it rests on has failed."""

    def files(wildcards):
        if study.gate and why_closed(Path(checkpoints.gate.get().output[0])):
            return []
        if study.analysed_in:
            return analysed(study) + [f"{study.analysed_in}/replay.json"] * study.replayed
        return [*analysed(study), *map(str, gathered(study))]

    return files


def chain_rules(study, suffix="", last=None):
    """`last` names the gathering, for a study that ends there."""
    label, jobs = study.name + suffix, lambda w: study.jobs[w.job]
    for title, (prefix, rank) in (study.job_rules or {f"run_{study.name}": ("", 0)}).items():
        earlier = lambda w: [*jobs(w).inputs, *job_files(study, jobs(w).after)]
        sources = [study.gate or BOOKKEEPING_BEGAN, earlier]
        made = job_files(study, [f"{{job,{prefix}[^/]+}}"])
        asks = needs(lambda w: jobs(w).minutes, lambda w: jobs(w).megabytes, lambda w: jobs(w).gpu)
        given = {"work": lambda w: json.dumps(jobs(w).work), "code": code_of(study, "execute")}
        joins = lambda w: label if jobs(w).short else None
        step_rule(title + suffix, study, "run", sources, made, asks, joins, rank, **given)

    asks = needs(lambda w: study.table_needs()[0], lambda w: study.table_needs()[1])
    given = {
        "settings": lambda w: study.settings.model_dump_json(),
        "code": code_of(study, "tables"),
    }
    sources, made = [lambda w: job_files(study, study.jobs)], gathered(study)
    step_rule(last or f"gather_{label}", study, "gather", sources, made, asks, label, **given)
    if not last:
        sources, made, code = map(str, made), analysed(study), code_of(study, "analysis")
        step_rule(f"analyse_{label}", study, "analyse", sources, made, asks, label, code=code)


def record_rules(record):
    label = f"recorded_{record.root.name}".replace("-", "_")
    files = [BOOKKEEPING_BEGAN, *filter(Path.is_file, record.root.rglob("[!.]*"))]
    code = code_of(record, "analysis")
    step_rule(f"analyse_{label}", record, "analyse", files, analysed(record), rank=0, code=code)
    files += [lambda w: [f for f in record.replay_inputs() if f in rules.read_data.output]]
    made, code = [f"{record.analysed_in}/replay.json"], code_of(record, "replay", record.code)
    step_rule(f"replay_{label}", record, "replay", files, made, needs(10, 2000), rank=0, code=code)


for study in RUNS.values():
    chain_rules(study)
    to_record, record_name = study.to_record(Path(SETTINGS.results))
    if to_record is not study:
        chain_rules(to_record, "_to_record")
    # It has no output, so that Snakemake never deletes a record.
    title = "record" if study.name == "stage2" else f"record_{study.name}"
    destination = f"{SETTINGS.results}/recorded/{record_name}"
    step_rule(title, to_record, "record", [results_of(to_record)], [], destination=destination)

    rule:
        name:
            study.name
        input:
            results_of(study),
            [record.claims_file for record in SHOWN if record.name == study.name != "stage2"],


for record in RECORDS:
    record_rules(record)
chain_rules(Tuning.configured(SETTINGS), last="tune")


rule replay:
    input:
        [f"{record.analysed_in}/replay.json" for record in RECORDS],


checkpoint gate:
    input:
        RUNS["stage1"].claims_file,
    output:
        f"{OUT}/gate.json",
    log:
        f"{LOGS}/gate.log",
    priority: 20
    localrule: True
    params:
        code=lambda w: code_fingerprint("optverify.studies.stage2.gate"),
    script:
        "../scripts/gate.py"
