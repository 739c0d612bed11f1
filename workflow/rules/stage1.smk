from optverify.studies.stage1.settings import TABLES as STAGE1_TABLES


rule run_stage1:
    input:
        BOOKKEEPING_BEGAN,
    output:
        claims=f"{OUT}/stage1/claims.json",
        tables=expand(f"{OUT}/stage1/{{table}}.csv", table=STAGE1_TABLES),
    log:
        f"{LOGS}/stage1.log",
    resources:
        **needs(minutes=5 + SETTINGS.stage1.cases / 100 + SETTINGS.stage1.runs / 10),
    params:
        settings=SETTINGS.stage1.model_dump(),
        code=code_fingerprint("optverify.studies.stage1.run"),
    script:
        "../scripts/run_stage1.py"


rule stage1:
    input:
        rules.run_stage1.output,
