import re
from functools import cache

from optverify.studies.qmamba import requests as qmamba_requests
from optverify.studies.qmamba import settings as qmamba_settings
from optverify.studies.qmamba.plan import Plan

QMAMBA = f"{OUT}/qmamba"
QMAMBA_TO_RECORD = f"{SETTINGS.results}/qmamba"
QMAMBA_RECORD = RECORDED / "qmamba"
QMAMBA_STUDIES = {QMAMBA: SETTINGS.qmamba, QMAMBA_TO_RECORD: qmamba_settings.RECORDED}
QMAMBA_JOB_CODE = code_fingerprint("optverify.studies.qmamba.execute")


@cache
def qmamba_plan(study):
    return Plan(QMAMBA_STUDIES[study], SETTINGS.device)


def qmamba_job(wildcards):
    return qmamba_plan(wildcards.study).jobs[wildcards.job]


def qmamba_job_files(study, names):
    return [f"{study}/jobs/{name}.json" for name in names]


def qmamba_tables(folder, names):
    return [f"{folder}/{name}.csv" for name in names]


def qmamba_analysis(folder):
    tables = qmamba_tables(folder, qmamba_settings.ANALYSIS_TABLES)
    return {"tables": tables, "claims": f"{folder}/claims.json"}


wildcard_constraints:
    study="|".join(map(re.escape, QMAMBA_STUDIES)),


rule train_qmamba:
    input:
        BOOKKEEPING_BEGAN,
        lambda w: qmamba_job_files(w.study, qmamba_plan(w.study).earlier(w.job)),
    output:
        "{study}/jobs/{job}.json",
    log:
        "{study}/logs/{job}.log",
    wildcard_constraints:
        job="main-.+",
    priority: 5
    resources:
        **needs(
            minutes=lambda w: qmamba_requests.minutes(qmamba_job(w)),
            mem_mb=lambda w: qmamba_requests.megabytes(qmamba_job(w)),
            gpu=lambda w: SETTINGS.device == "cuda" and qmamba_job(w).trains_offline,
        ),
    params:
        # The keys stand for the settings and code that this job uses. Snakemake leaves a parameter
        # derived from the output untracked, so a change to other settings does not start the job.
        work=lambda w: [piece.key for piece in qmamba_job(w).pieces],
        settings=lambda w, output: (QMAMBA_STUDIES[w.study].model_dump_json(), SETTINGS.device),
        cache=f"{CACHE}/qmamba",
        code=QMAMBA_JOB_CODE,
    script:
        "../scripts/train_qmamba.py"


# Ablations and transfer come last, so a run that is cut short has the main comparisons.
use rule train_qmamba as extend_qmamba with:
    wildcard_constraints:
        job="extra-.+",
    priority: 0


rule gather_qmamba:
    input:
        lambda w: qmamba_job_files(w.study, qmamba_plan(w.study).jobs),
    output:
        qmamba_tables("{study}", qmamba_settings.RAW_TABLES),
        directory("{study}/controllers"),
        provenance="{study}/provenance.json",
    log:
        "{study}/logs/gather.log",
    resources:
        **needs(mem_mb=lambda w: 1000 + len(qmamba_plan(w.study).jobs)),
    params:
        settings=lambda w: (QMAMBA_STUDIES[w.study].model_dump_json(), SETTINGS.device),
        code=code_fingerprint("optverify.studies.qmamba.tables"),
    script:
        "../scripts/gather_qmamba.py"


rule analyse_qmamba:
    input:
        qmamba_tables("{study}", qmamba_settings.RAW_TABLES),
        provenance="{study}/provenance.json",
    output:
        **qmamba_analysis("{study}"),
    log:
        "{study}/logs/analyse.log",
    resources:
        **needs(),
    params:
        code=code_fingerprint("optverify.studies.qmamba.analysis"),
    script:
        "../scripts/analyse_qmamba.py"


use rule analyse_qmamba as analyse_recorded_qmamba with:
    input:
        qmamba_tables(QMAMBA_RECORD, qmamba_settings.RAW_TABLES),
        BOOKKEEPING_BEGAN,
        provenance=QMAMBA_RECORD / "provenance.json",
    output:
        **qmamba_analysis(f"{OUT}/recorded/qmamba"),
    log:
        f"{LOGS}/analyse_recorded_qmamba.log",
    localrule: True


rule qmamba:
    input:
        **qmamba_analysis(QMAMBA),
        provenance=f"{QMAMBA}/provenance.json",
        recorded=rules.analyse_recorded_qmamba.output if QMAMBA_RECORD.exists() else [],


# Has no output, so that Snakemake never deletes a record.
rule record_qmamba:
    input:
        **qmamba_analysis(QMAMBA_TO_RECORD),
        controllers=f"{QMAMBA_TO_RECORD}/controllers",
    log:
        f"{QMAMBA_TO_RECORD}/logs/record.log",
    localrule: True
    params:
        destination=f"{SETTINGS.results}/recorded/qmamba",
    script:
        "../scripts/record_qmamba.py"
