from optverify.storage.fingerprint import SOURCE_ROOT
from optverify.storage.provenance import changed_parts, read_provenance

BENCHMARKS = sorted(tables.parent for tables in RECORDED.glob("*/stage2"))
RECORDS = [*BENCHMARKS, *RECORDED.glob("paper-suite"), *RECORDED.glob("qmamba")]


rule write_report:
    input:
        rules.stage1.input,
        rules.gate.output,
        stage2_results,
        expand(rules.analyse_recorded_stage2.output, run=[record.name for record in BENCHMARKS]),
        rules.paper_suite.input,
        rules.qmamba.input,
        SOURCE_ROOT / "optverify" / "report" / "page.html.j2",
    output:
        report(f"{OUT}/report.html", category="Report"),
        report(f"{OUT}/claims.json", category="Report"),
    log:
        f"{LOGS}/report.log",
    resources:
        **needs(minutes=10, mem_mb=2000),
    params:
        preset=SETTINGS.preset,
        records=[str(record) for record in RECORDS],
        code=code_fingerprint("optverify.report.assemble"),
        outdated=[changed_parts(read_provenance(record)) for record in RECORDS],
    script:
        "../scripts/write_report.py"


rule report:
    input:
        rules.write_report.output,
