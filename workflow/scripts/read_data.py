from pathlib import Path

from optverify.jobs import logged
from optverify.tasks.images.data.dataset import save_dataset
from optverify.tasks.images.data.sources import read_source

with logged(snakemake.log[0]):
    dataset = read_source(
        snakemake.params.data,
        snakemake.params.size,
        *map(Path, snakemake.input),
        results=Path(snakemake.params.results),
        data_settings=snakemake.params.data_settings,
    )
    save_dataset(dataset, Path(snakemake.output.summary).parent)
