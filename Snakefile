from snakemake.utils import min_version

min_version("9.0")


include: "workflow/rules/common.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/stage1.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/stage2.smk"
include: "workflow/rules/tune.smk"
include: "workflow/rules/paper_suite.smk"
include: "workflow/rules/qmamba.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.input,
