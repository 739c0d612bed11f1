"""What a study is, as the one chain of rules sees it.

A study is a folder. Its study.py is read whenever the workflow starts, so it imports nothing
slow. The steps are in modules of fixed names beside it, so that an edit repeats one step only:

    execute.py   run(study, work)      one job: rows, by the name of their table
    tables.py    gather(study, rows)   the raw tables, and what provenance.json should say;
                                       without this module, the rows are the tables
    analysis.py  analyse(study)        the analysis tables and the claims
    replay.py    replay(study)         optional; for each part of a record, whether it repeats
    section.py   section(study)        its section of the report
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from optverify.config.settings import Settings
from optverify.stats.claims import Claim, read_claims
from optverify.storage.provenance import read_provenance

if TYPE_CHECKING:
    import pandas as pd

Rows = dict[str, list[dict[str, Any]]]


class Paper(NamedTuple):
    name: str  # its heading in docs/departures.md, if it has one
    about: str


@dataclass(frozen=True)
class Job:
    work: Any  # as JSON, what `run` is given. The job runs again when this changes
    after: tuple[str, ...] = ()  # other jobs of the study
    inputs: tuple[str, ...] = ()  # files that other rules make
    minutes: float = 5  # for requests to a cluster, as are the rest
    megabytes: float = 1000
    gpu: bool = False
    short: bool = False  # it may share a submission with the gathering


@dataclass(frozen=True)
class Study(ABC):
    """One run of a study, made here or recorded."""

    settings: Any
    root: Path  # holds provenance.json
    cache: Path
    device: str = "cpu"
    analysed_in: Path | None = None  # in place of the root, since a record is never written to
    replayed: bool = False  # whether this record's replay.json is kept up to date
    gate: Path | None = None  # the claims, if any, for want of which it must not run

    name: ClassVar[str]  # that of its folder, its table in the config and its target
    settings_type: ClassVar[type[Settings]] = Settings
    table_type: ClassVar[type[Settings] | None] = None  # of its table in the config, if another
    paper: ClassVar[Paper | None] = None
    main_claims: ClassVar[tuple[str, ...] | None] = None  # for the first screen; all by default
    # Each rule's name, the start of its jobs' names, and its priority. One rule by default.
    job_rules: ClassVar[dict[str, tuple[str, int]]] = {}
    other_outputs: ClassVar[tuple[str, ...]] = ()  # written by `gather`; a folder ends in /
    inner: ClassVar[str] = ""  # the tables' folder within the root

    def __init_subclass__(cls) -> None:
        cls.name = cls.__module__.split(".")[-2]

    @classmethod
    def configured(cls, config: Any) -> Self:
        return cls(getattr(config, cls.name), config.out / cls.name, config.cache, config.device)

    @classmethod
    def stored(cls, root: Path, cache: Path, analysed_in: Path | None = None) -> Self:
        """The run whose tables are in `root`. Its config may hold keys of other studies."""
        config, known = read_provenance(root)["config"], cls.settings_type.model_fields
        settings = cls.settings_type(**{key: config[key] for key in config if key in known})
        return cls(settings, root, cache, analysed_in=analysed_in)

    @abstractmethod
    def plan(self) -> dict[str, Job]:
        """The jobs by name, in the order of their rows."""

    @property
    @abstractmethod
    def raw_tables(self) -> tuple[str, ...]:
        """Their names; .csv is added to those with no ending."""

    @property
    def analysis_tables(self) -> tuple[str, ...]:
        return ()

    @property
    def is_own(self) -> bool:
        """A user's own study is shown without our records, and its record without ours."""
        return False

    @property
    def float_format(self) -> str | None:
        return None

    def scale(self) -> tuple[str, float]:
        """A few words on its data, and a size by which the largest of its runs is found."""
        return self.name, 1

    def code(self) -> list[str]:
        """Modules that it loads by name, whose libraries belong in its provenance."""
        return []

    def table_needs(self) -> tuple[float, float]:
        """The minutes and megabytes for gathering and for analysing."""
        return 5, 1000 + len(self.jobs)

    def to_record(self, results: Path) -> tuple[Self, str]:
        """The run that `record_<name>` makes, and the record's name."""
        return self, self.name

    def kept(self) -> list[Path]:
        """The files of a record, apart from its provenance."""
        return [self.path(name) for name in self.raw_tables]

    def replay_inputs(self) -> list[str]:
        return []

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return self.plan()

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return read_provenance(self.root)

    @property
    def folder(self) -> Path:
        return self.root / self.inner

    @property
    def claims_file(self) -> Path:
        return (self.analysed_in or self.root) / self.inner / "claims.json"

    def path(self, table: str) -> Path:
        folder = self.claims_file.parent if table in self.analysis_tables else self.folder
        return folder / (table if "." in table else f"{table}.csv")

    def table(self, name: str) -> "pd.DataFrame":
        from optverify.storage.tables import read_table

        return read_table(self.path(name))

    def claims(self) -> list[Claim]:
        return read_claims(self.claims_file)

    def module(self, step: str) -> str | None:
        """That of the nearest class that has one, so a study can be a variant of another."""
        kinds = takewhile(lambda kind: kind is not Study, type(self).__mro__)
        packages = (kind.__module__.rpartition(".")[0] for kind in kinds)
        return next(filter(find_spec, (f"{package}.{step}" for package in packages)), None)

    def fresh(self) -> Self:
        """Without what it has cached, for another process."""
        return replace(self)
