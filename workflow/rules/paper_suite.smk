import re

from optverify.studies.paper_suite import settings as suite_settings
from optverify.studies.paper_suite.registry import solver_modules

SUITE = f"{OUT}/paper_suite"
SUITE_TO_RECORD = f"{SETTINGS.results}/paper-suite"
SUITE_RECORD = RECORDED / "paper-suite"
SUITE_GRIDS = {SUITE: SETTINGS.paper_suite, SUITE_TO_RECORD: suite_settings.RECORDED}


def suite_analysis(folder):
    tables = [f"{folder}/{name}.csv" for name in suite_settings.ANALYSIS_TABLES]
    return {"tables": tables, "claims": f"{folder}/claims.json"}


def solver_minutes(wildcards):
    """About three times the cost of an evaluation in the recorded run, for all 65 problems."""
    grid, solver, n = SUITE_GRIDS[wildcards.grid], wildcards.solver, int(wildcards.n)
    seconds = 0.008 * n / 6 if solver in ("adaptive", "cobyqa", "py-bobyqa") else 0.001
    budgets = sum(budget / stride for budget, stride in grid.strides(solver, n).items())
    return 3 + 65 * budgets * len(grid.channels) * grid.seeds * seconds / 60


wildcard_constraints:
    grid="|".join(map(re.escape, SUITE_GRIDS)),
    n=r"\d+",


rule run_suite_solver:
    input:
        BOOKKEEPING_BEGAN,
    output:
        "{grid}/jobs/{solver}-n{n}.json",
    log:
        "{grid}/logs/{solver}-n{n}.log",
    group:
        lambda w: "suite" if solver_minutes(w) < 10 else None  # joins the profile's group if short
    resources:
        **needs(minutes=solver_minutes),
    params:
        strides=lambda w: list(SUITE_GRIDS[w.grid].strides(w.solver, int(w.n)).items()),
        channels=lambda w: list(SUITE_GRIDS[w.grid].channels),
        seeds=lambda w: SUITE_GRIDS[w.grid].seeds,
        cache=f"{CACHE}/paper_suite",
        code=lambda w: code_fingerprint(*solver_modules(w.solver)),
    script:
        "../scripts/run_suite_solver.py"


rule gather_paper_suite:
    input:
        lambda w: [f"{w.grid}/jobs/{name}-n{n}.json" for name, n in SUITE_GRIDS[w.grid].jobs()],
    output:
        runs="{grid}/runs.csv.gz",
        seconds="{grid}/seconds.csv",
        provenance="{grid}/provenance.json",
    log:
        "{grid}/logs/gather.log",
    resources:
        **needs(),
    params:
        settings=lambda w: SUITE_GRIDS[w.grid].model_dump_json(),
        code=code_fingerprint("optverify.studies.paper_suite.tables"),
    script:
        "../scripts/gather_paper_suite.py"


rule analyse_paper_suite:
    input:
        "{grid}/runs.csv.gz",
        provenance="{grid}/provenance.json",
    output:
        **suite_analysis("{grid}"),
    log:
        "{grid}/logs/analyse.log",
    resources:
        **needs(),
    params:
        code=code_fingerprint("optverify.studies.paper_suite.analysis"),
    script:
        "../scripts/analyse_paper_suite.py"


use rule analyse_paper_suite as analyse_recorded_paper_suite with:
    input:
        SUITE_RECORD / "runs.csv.gz",
        BOOKKEEPING_BEGAN,
        provenance=SUITE_RECORD / "provenance.json",
    output:
        **suite_analysis(f"{OUT}/recorded/paper-suite"),
    log:
        f"{LOGS}/analyse_recorded_paper_suite.log",
    localrule: True


rule paper_suite:
    input:
        **suite_analysis(SUITE),
        provenance=f"{SUITE}/provenance.json",
        recorded=rules.analyse_recorded_paper_suite.output if SUITE_RECORD.exists() else [],


# Has no output, so that Snakemake never deletes a record.
rule record_paper_suite:
    input:
        **suite_analysis(SUITE_TO_RECORD),
    log:
        f"{SUITE_TO_RECORD}/logs/record.log",
    localrule: True
    params:
        destination=f"{SETTINGS.results}/recorded/paper-suite",
    script:
        "../scripts/record_paper_suite.py"
