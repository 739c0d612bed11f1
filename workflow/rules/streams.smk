if SETTINGS.task == "stream":
    from optverify.tasks.streams.public import PUBLIC
    from optverify.tasks.streams.settings import StreamSettings

    STREAM = StreamSettings.model_validate(SETTINGS.task_settings)
    STREAM_TABLES = dict(zip((Path(f).stem for f in RUNS["stage2"].needs.inputs), STREAM.table))

    rule read_table:
        output:
            f"{SETTINGS.cache}/streams/{{key}}.npz",
        log:
            f"{LOGS}/read_table-{{key}}.log",
        localrule: bool(PUBLIC.keys() & STREAM.table)  # compute nodes often cannot download
        resources:
            **needs(minutes=10, mem_mb=4000),
        params:
            # Untracked, since the output's name stands for all that matters in them.
            table=lambda w, output: STREAM_TABLES[w.key],
            settings=lambda w, output: STREAM,
        script:
            "../scripts/read_table.py"
