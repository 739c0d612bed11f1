from pathlib import Path

from optverify.data.dataset import save_dataset
from optverify.data.sources import read_source
from optverify.jobs import logged

with logged(snakemake.log[0]):
    dataset = read_source(snakemake.params.data, snakemake.params.size, *map(Path, snakemake.input))
    save_dataset(dataset, Path(snakemake.output.summary).parent)
