from optverify.tasks.streams.settings import StreamSettings

from optverify.tasks.streams.public import PUBLIC

GIVEN = StreamSettings(**SETTINGS.task_settings).table if SETTINGS.task == "stream" else []
USERS_TABLES = bool(GIVEN) and not PUBLIC.keys() & GIVEN


def table_source(wildcards):
    """The table whose arrays have this name, and the settings of a study that reads it."""
    results = Path(SETTINGS.results)
    for study in (*RUNS.values(), *(run.to_record(results)[0] for run in RUNS.values())):
        if getattr(study.settings, "task", None) == "stream":
            given = StreamSettings.model_validate(study.settings.task_settings)
            for file, table in zip(study.needs.inputs, given.table):
                if Path(file).stem == wildcards.key:
                    return table, given
    return None


rule read_table:
    output:
        f"{SETTINGS.cache}/streams/{{key}}.npz",
    log:
        f"{LOGS}/read_table-{{key}}.log",
    priority: 20
    localrule: not USERS_TABLES  # compute nodes often cannot download
    resources:
        **needs(minutes=10, mem_mb=4000),
    params:
        # Untracked, since the output's name stands for all that matters in it.
        source=lambda w, output: table_source(w),
    script:
        "../scripts/read_table.py"
