from snakemake.utils import min_version

min_version("9.0")


include: "workflow/rules/common.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/streams.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/progress.smk"


rule all:
    default_target: True
    input:
        rules.report.input,
