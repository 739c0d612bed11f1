"""Six public tables, pinned to commits and not ours to pass on, and a small one that is here."""

from typing import NamedTuple

HOST = "https://raw.githubusercontent.com"
SKFORECAST = "skforecast/skforecast-datasets/f8c3d7fe5ec41ef86f93e969c31ec4b469b7c949/data"
MULTIFLOW = "scikit-multiflow/streaming-datasets/f1eb9f068c3450233721c3beac6fb0e880e9e7d7"
ETT = "zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small"


class Public(NamedTuple):
    path: str
    sha256: str
    target: str
    time: str | None = None


PUBLIC = {
    "bike": Public(
        f"{SKFORECAST}/bike_sharing_dataset_clean.csv",
        "b2252681fd3f41eacbbd7242b1184e6aa364c4c01267db2b4b7d706aea184d36",
        "users",
        "date_time",
    ),
    "turbine": Public(
        f"{SKFORECAST}/turbine_emission.csv",
        "f367ed1282b2f34e8d685fb585699ee1f219ef9fb2c886e18d856460318a99d8",
        "NOX",
        "datetime",
    ),
    "vic_elec": Public(
        f"{SKFORECAST}/vic_electricity.csv",
        "6fa81bc3552f8822e984900f727584b82b3f10f41d78a1a0cdda2879a29a122e",
        "Demand",
        "Time",
    ),
    "elec2": Public(
        f"{MULTIFLOW}/elec.csv",
        "cdf901433885f29eca6911f70c0eeafb50d90596c879c30c5b99f5a2e8e734ff",
        "class",
    ),
    "noaa_weather": Public(
        f"{MULTIFLOW}/weather.csv",
        "3c38f05bdc5c4cb115f122414c66976e3662c875d96d7199d9e47fc46aff150e",
        "target",
    ),
    "ETTh1": Public(
        f"{ETT}/ETTh1.csv",
        "f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066",
        "OT",
        "date",
    ),
}
# Another column of a table is another series to predict, named <table>-<column>.
SECOND_TARGETS = {
    "bike": "hum",
    "turbine": "CO",
    "vic_elec": "Temperature",
    "elec2": "nswdemand",
    "noaa_weather": "feat_2",
    "ETTh1": "LUFL",
}
PUBLIC |= {f"{name}-{y}": PUBLIC[name]._replace(target=y) for name, y in SECOND_TARGETS.items()}
DOWNLOADED = tuple(PUBLIC)
# Weekly CO₂ at Mauna Loa, 1958–2001 (Keeling and Whorf, CDIAC; public domain).
EMBEDDED = "co2"
PUBLIC[EMBEDDED] = Public(
    "co2.csv", "cda753fef3d08d48e1b1ac6b9edc9ae2c55ddee865107b7caa69fda8f8208b08", "co2", "date"
)
