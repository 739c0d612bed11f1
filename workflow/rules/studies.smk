# The one chain of rules, run → gather → analyse → record, which every study gets under its own name.

from optverify.stats.claims import why_closed
from optverify.studies.registry import STUDIES, records
from optverify.studies.tuning.study import Tuning

RUNS = {name: kind.configured(SETTINGS) for name, kind in STUDIES.items()}
try:
    RECORDS = list(records(RECORDED, SETTINGS.cache, SETTINGS.out))
except ValueError as error:
    sys.exit(f"A record in {RECORDED} cannot be read: {error}")
# A study of one's own is shown with no record of ours, and its record in no other report.
SHOWN = [record for record in RECORDS if not (record.is_own or RUNS[record.name].is_own)]


def handed(study):
    """Snakemake leaves a parameter derived from the output untracked, so the other parameters
    alone decide what runs again."""
    return lambda wildcards, output: study.fresh()


def code_of(study, *steps, others=list):
    modules = ["optverify.studies.chain", *filter(None, map(study.module, steps))]
    return lambda wildcards: code_fingerprint(*modules, *others())


def job_files(study, names):
    return [f"{study.folder}/jobs/{name}.json" for name in names]


def gathered(study):
    others = [str(study.root / name) for name in study.other_outputs]
    return [
        *(report(str(study.path(name)), category=study.name) for name in study.raw_tables),
        *(directory(path) if "." not in Path(path).name else path for path in others),
        str(study.root / "provenance.json"),
    ]


def results_of(study):
    """Nothing, if a claim that it rests on has failed."""

    def files(wildcards):
        if study.gate and why_closed(Path(checkpoints.gate.get().output[0])):
            return []
        made = [study.analysed_in / "replay.json"] if study.analysed_in else gathered(study)
        return [study.claims_file, *map(study.path, study.analysis_tables), *map(str, made)]

    return files


def job_rule(study, rule_name, prefix, rank, label):
    def job(wildcards):
        return study.jobs[wildcards.job]

    # No input may be ancient(): behind one that is remade, Snakemake skips a job's other triggers.
    rule:
        name:
            rule_name
        input:
            study.gate or BOOKKEEPING_BEGAN,
            lambda w: [*job(w).inputs, *job_files(study, job(w).after)],
        output:
            *job_files(study, ["{job}"]),
        log:
            f"{study.root}/logs/{{job}}.log",
        wildcard_constraints:
            job=f"{prefix}[^/]+",
        priority: rank
        group:
            lambda w: label if job(w).short else None
        resources:
            **needs(lambda w: job(w).minutes, lambda w: job(w).megabytes, lambda w: job(w).gpu),
        params:
            step="run",
            study=handed(study),
            work=lambda w: json.dumps(job(w).work),
            code=code_of(study, "execute"),
        script:
            "../scripts/step.py"


def table_needs(study):
    return needs(lambda w: study.table_needs()[0], lambda w: study.table_needs()[1])


def run_rules(study, suffix="", gather=None):
    label = study.name + suffix
    for rule_name, (prefix, rank) in (study.job_rules or {f"run_{study.name}": ("", 0)}).items():
        job_rule(study, rule_name + suffix, prefix, rank, label)

    rule:
        name:
            gather or f"gather_{label}"
        input:
            lambda w: job_files(study, study.jobs),
        output:
            *gathered(study),
        log:
            f"{study.root}/logs/gather.log",
        group:
            label
        resources:
            **table_needs(study),
        params:
            step="gather",
            study=handed(study),
            settings=lambda w: study.settings.model_dump_json(),
            code=code_of(study, "tables"),
        script:
            "../scripts/step.py"


def analysis_rule(study, label, sources):
    recorded = study.analysed_in is not None

    rule:
        name:
            f"analyse_{label}"
        input:
            *sources,
        output:
            *(str(study.path(name)) for name in study.analysis_tables),
            str(study.claims_file),
        log:
            f"{study.analysed_in or study.root}/logs/analyse.log",
        group:
            None if recorded else label
        localrule: recorded
        resources:
            **(needs() if recorded else table_needs(study)),
        params:
            step="analyse",
            study=handed(study),
            code=code_of(study, "analysis"),
        script:
            "../scripts/step.py"


def chain_rules(study, suffix=""):
    run_rules(study, suffix)
    analysis_rule(study, study.name + suffix, [str(path) for path in gathered(study)])


def target_rules(study):
    made, record_name = study.to_record(Path(SETTINGS.results))
    if made is not study:
        chain_rules(made, "_to_record")

    rule:
        name:
            study.name
        input:
            results_of(study),
            *(record.claims_file for record in SHOWN if record.name == study.name != "stage2"),

    # Has no output, so that Snakemake never deletes a record.
    rule:
        name:
            "record" if study.name == "stage2" else f"record_{study.name}"
        input:
            results_of(made),
        log:
            f"{made.root}/logs/record.log",
        localrule: True
        params:
            step="record",
            study=handed(made),
            destination=f"{SETTINGS.results}/recorded/{record_name}",
        script:
            "../scripts/step.py"


def record_rules(record):
    label = f"recorded_{record.root.name}".replace("-", "_")
    files = [BOOKKEEPING_BEGAN, *filter(Path.is_file, record.root.rglob("[!.]*"))]
    analysis_rule(record, label, files)

    rule:
        name:
            f"replay_{label}"
        input:
            *files,
            lambda w: [f for f in record.replay_inputs() if f in rules.read_data.output],
        output:
            f"{record.analysed_in}/replay.json",
        log:
            f"{record.analysed_in}/logs/replay.log",
        resources:
            **needs(minutes=10, mem_mb=2000),
        params:
            step="replay",
            study=handed(record),
            code=code_of(record, "replay", others=record.code),
        script:
            "../scripts/step.py"


for study in RUNS.values():
    chain_rules(study)
    target_rules(study)
for record in RECORDS:
    record_rules(record)
run_rules(Tuning.configured(SETTINGS), gather="tune")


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
    localrule: True
    params:
        code=lambda w: code_fingerprint("optverify.studies.stage2.gate"),
    script:
        "../scripts/gate.py"
