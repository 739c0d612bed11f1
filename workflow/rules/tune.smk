from optverify.studies.stage2.plan import grid_points, tuning_plan


use rule search_primary as search_grid with:
    input:
        rules.read_data.output,
        BOOKKEEPING_BEGAN,
    output:
        f"{OUT}/tuning/jobs/{{seed}}.json",
    log:
        f"{LOGS}/search/grid-{{seed}}.log",
    resources:
        **search_needs(sum(len(grid_points(grid)) for grid in SETTINGS.tuning.grids.values())),
    params:
        plan=lambda w: tuning_plan(SETTINGS, int(w.seed)).model_dump_json(),
        data=DATA,
        cache=CACHE,
        code=JOB_CODE,


rule tune:
    input:
        expand(rules.search_grid.output, seed=SETTINGS.tuning.seeds),
    output:
        table=f"{OUT}/tuning/grid.csv",
        chosen=f"{OUT}/tuning/chosen.yaml",
    log:
        f"{LOGS}/tune.log",
    localrule: True
    params:
        code=code_fingerprint("optverify.studies.stage2.tuning"),
    script:
        "../scripts/tune.py"
