REPORTED = [
    study
    for name, run in RUNS.items()
    if name in SETTINGS.studies
    for study in (*SHOWN, *[run] * (name not in SETTINGS.records_only))
    if study.name == name
]
MANUAL = Path(workflow.basedir, "docs", "departures.md")


def report_code(wildcards):
    sections = {study.module("section") for study in REPORTED}
    return code_fingerprint("optverify.studies.assemble", *sorted(sections))


rule write_report:
    input:
        *map(results_of, REPORTED),
        [study.gate for study in REPORTED if study.gate],
        MANUAL,
    output:
        report(f"{OUT}/report.html", category="Report"),
        report(f"{OUT}/claims.json", category="Report"),
    log:
        f"{LOGS}/report.log",
    resources:
        **needs(minutes=10, mem_mb=2000),
    params:
        studies=lambda w, output: [study.fresh() for study in REPORTED],
        manual=lambda w, output: MANUAL,
        preset=SETTINGS.preset,
        code=report_code,
    script:
        "../scripts/write_report.py"


rule report:
    input:
        rules.write_report.output,
