from optverify.studies.stage2.gate import why_closed
from optverify.studies.stage2.plan import benchmark_plan, parts
from optverify.studies.stage2.settings import ANALYSIS_TABLES
from optverify.tasks.images.settings import PRIMARY

STAGE2 = f"{OUT}/stage2"
RAW_TABLES = ["trials", "scores", "budgets", "probe"]
JOB_CODE = code_fingerprint("optverify.studies.stage2.execute")
ANALYSIS_CODE = code_fingerprint("optverify.studies.stage2.analysis")
TABLE_NEEDS = needs(5 + len(SETTINGS.seeds) / 10, 1000 + len(SETTINGS.seeds) * SETTINGS.trials / 10)


wildcard_constraints:
    seed=r"\d+",


def analysis_outputs(folder):
    tables = [f"{folder}/{name}.csv" for name in ANALYSIS_TABLES]
    return {"tables": tables, "claims": f"{folder}/claims.json"}


def search_needs(searches):
    """About three times what so many searches take with nothing cached."""
    t, gpu = SETTINGS.training, SETTINGS.device == "cuda"
    side = SETTINGS.image_size / t.stem_stride
    work = t.steps * t.batch_size * sum(t.blocks) * (t.width * side) ** 2
    trial_seconds = 1 + work / (1e11 if gpu else 1e8)
    minutes = 10 + searches * SETTINGS.trials * trial_seconds / 60
    return needs(minutes, mem_mb=(6000 if gpu else 2000) + 8 * DATA_MB, gpu=gpu)


def stage2_results(wildcards):
    """Nothing, if the mechanism failed in Stage 1."""
    closed = why_closed(Path(checkpoints.gate.get().output[0]))
    return [] if closed else rules.analyse_stage2.output


checkpoint gate:
    input:
        f"{OUT}/stage1/claims.json",
    output:
        f"{OUT}/gate.json",
    log:
        f"{LOGS}/gate.log",
    localrule: True
    params:
        code=code_fingerprint("optverify.studies.stage2.gate"),
    script:
        "../scripts/gate.py"


# No input may be ancient(): behind one that is remade, Snakemake skips a job's other triggers.
rule search_primary:
    input:
        rules.read_data.output,
        rules.gate.output,
    output:
        f"{STAGE2}/jobs/primary-{{seed}}.json",
    log:
        f"{LOGS}/search/primary-{{seed}}.log",
    priority: 10
    resources:
        **search_needs(len(SETTINGS.methods_in(PRIMARY))),
    params:
        plan=lambda w: benchmark_plan(SETTINGS, "primary", int(w.seed)).model_dump_json(),
        data=DATA,
        cache=CACHE,
        code=JOB_CODE,
    script:
        "../scripts/search.py"


# It waits for its seed's primary job, whose trainings it shares.
use rule search_primary as search_others with:
    input:
        rules.read_data.output,
        rules.search_primary.output,
    output:
        f"{STAGE2}/jobs/others-{{seed}}.json",
    log:
        f"{LOGS}/search/others-{{seed}}.log",
    priority: 0
    resources:
        **search_needs(len(SETTINGS.methods) * (len(SETTINGS.scenarios) - 1)),
    params:
        plan=lambda w: benchmark_plan(SETTINGS, "others", int(w.seed)).model_dump_json(),
        data=DATA,
        cache=CACHE,
        code=JOB_CODE,


rule gather_stage2:
    input:
        expand(f"{STAGE2}/jobs/{{part}}-{{seed}}.json", part=parts(SETTINGS), seed=SETTINGS.seeds),
    output:
        report(expand(f"{STAGE2}/{{name}}.csv", name=RAW_TABLES), category="Stage 2"),
        provenance=f"{OUT}/provenance.json",
    log:
        f"{LOGS}/gather_stage2.log",
    resources:
        **TABLE_NEEDS,
    params:
        config=lambda w: SETTINGS.model_dump_json(),  # in plain text, braces would be wildcards
        data=DATA,
        code=code_fingerprint("optverify.studies.stage2.tables"),
    script:
        "../scripts/gather_stage2.py"


rule analyse_stage2:
    input:
        rules.gather_stage2.output,
        provenance=rules.gather_stage2.output.provenance,
    output:
        **analysis_outputs(STAGE2),
    log:
        f"{LOGS}/analyse_stage2.log",
    resources:
        **TABLE_NEEDS,
    params:
        code=ANALYSIS_CODE,
    script:
        "../scripts/analyse_stage2.py"


use rule analyse_stage2 as analyse_recorded_stage2 with:
    input:
        expand(f"{RECORDED}/{{{{run}}}}/stage2/{{name}}.csv", name=RAW_TABLES),
        BOOKKEEPING_BEGAN,
        provenance=f"{RECORDED}/{{run}}/provenance.json",
    output:
        **analysis_outputs(f"{OUT}/recorded/{{run}}/stage2"),
    log:
        f"{LOGS}/analyse_recorded_{{run}}.log",
    localrule: True


rule stage2:
    input:
        stage2_results,


# Has no output, so that Snakemake never deletes a record.
rule record:
    input:
        stage2_results,
    log:
        f"{LOGS}/record.log",
    localrule: True
    params:
        root=OUT,
        destination=f"{SETTINGS.results}/recorded/{SETTINGS.preset}",
    script:
        "../scripts/record.py"
