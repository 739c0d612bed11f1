import json
from pathlib import Path

from optverify.jobs import logged
from optverify.studies import chain

with logged(snakemake.log[0]):
    given, study = snakemake.params, snakemake.params.study
    match given.step:
        case "run":
            chain.run(study, json.loads(given.work), Path(snakemake.output[0]))
        case "gather":
            chain.gather(study, map(Path, snakemake.input))
        case "analyse":
            chain.analyse(study)
        case "replay":
            chain.replay(study, Path(snakemake.output[0]))
        case "record":
            chain.record(study, Path(given.destination))
