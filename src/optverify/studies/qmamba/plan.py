"""Which steps a config asks for, and how they are grouped into jobs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from math import ceil

from optverify.studies.qmamba.settings import EXTENSION, LONG, MAIN, METHODS, OURS, QMambaSettings
from optverify.studies.qmamba.steps import Step
from optverify.studies.qmamba.variants import ABLATIONS, PUBLISHED, Variant
from qmamba.registry import OFFLINE, ONLINE

LONG_CHECKPOINTS = 30  # enough to show where its learning levels off


@dataclass(frozen=True)
class Batch:
    algorithm: str
    seed: int
    steps: tuple[Step, ...]

    @property
    def trains_offline(self) -> bool:
        return any(step.recipe == "offline" for step in self.steps)


@cache
def simulator() -> dict[str, str]:
    """The versions of what transfer needs; empty where the optional extra is missing."""
    try:
        return {name: metadata.version(name) for name in ("gymnasium", "mujoco")}
    except metadata.PackageNotFoundError:
        return {}


class Plan:
    def __init__(self, settings: QMambaSettings, device: str) -> None:
        self.jobs: dict[str, Batch] = {}
        for algorithm, budget in settings.budgets().items():
            first = _Seed(settings, algorithm, budget.seeds[0], device)
            later = (_Seed(settings, algorithm, seed, device, first) for seed in budget.seeds[1:])
            for seed in (first, *later):
                self.jobs |= seed.jobs()
        self._owners = {step: name for name, job in self.jobs.items() for step in job.steps}

    def earlier(self, name: str) -> list[str]:
        """The other jobs that make what this one needs."""
        needed = (p for step in self.jobs[name].steps for ps in step.needs.values() for p in ps)
        return sorted({self._owners[step] for step in needed} - {name})


class _Seed:
    """The work of one training seed on one algorithm."""

    def __init__(
        self,
        settings: QMambaSettings,
        algorithm: str,
        seed: int,
        device: str,
        first: "_Seed | None" = None,
    ) -> None:
        self.settings, self.algorithm, self.seed, self.device = settings, algorithm, seed, device
        self.budget = settings.budgets()[algorithm]
        self.common = {"seed": seed, "generations": settings.generations}
        self.training = self.common | {
            "algorithm": algorithm,
            "checkpoints": settings.checkpoints,
            "selection_runs": settings.selection_runs,
        }
        once = settings.trained_once()
        self.borrowed = {m: step for m, step in first.models.items() if m in once} if first else {}
        self.models: dict[str, Step] = dict(self.borrowed)
        # The teachers are trained even if they are left out as rivals.
        self._add(*ONLINE, "random")
        collector = first if first and settings.shared else self
        self.collects = collector is self
        self.taught, self.explored = collector.pools
        self._add(*(method for method in METHODS if method in settings.methods))

    @cached_property
    def pools(self) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
        return self._halves("taught", ONLINE), self._halves("explored", ("random",))

    def jobs(self) -> dict[str, Batch]:
        """A job costs seconds to start, so small models share one. Extras can wait till last."""
        parts = {"main": dict(self._main()), "extra": dict(self._extras())}
        if self.settings.job_size == "seed":
            groups = {part: sum(named.values(), ()) for part, named in parts.items() if named}
        else:
            groups = {
                f"{part}-{name}": steps
                for part, named in parts.items()
                for name, steps in named.items()
            }
        return {
            f"{name}-{self.algorithm}-{self.seed}": Batch(self.algorithm, self.seed, steps)
            for name, steps in groups.items()
        }

    def _main(self) -> Iterator[tuple[str, tuple[Step, ...]]]:
        own = {m: model for m, model in self.models.items() if m not in self.borrowed}
        # Q-Mamba is the first of the offline methods, which all come after their data.
        for method, model in sorted(own.items(), key=lambda item: item[1].recipe == "offline"):
            if method == MAIN and self.collects:
                yield "data", (self.taught[0], self.explored[0])
            yield method, (model, *self._scoring(method))
        if self.borrowed:
            yield "shared", sum(map(self._scoring, self.borrowed), ())

    def _extras(self) -> Iterator[tuple[str, tuple[Step, ...]]]:
        if self.algorithm != "alg0":
            return
        place = self.budget.seeds.index(self.seed)
        if place < self.settings.ablation_seeds:
            if self.collects:
                yield "data", (self.taught[1], self.explored[1])
            for variant in ABLATIONS:
                model = self._offline(variant.name, MAIN, variant)
                yield variant.name, (model, self._evaluation(model))
        if place < self.settings.transfer.seeds and simulator():
            for method in self.settings.transferred():
                tasks = self.settings.transfer.tasks
                yield f"transfer-{method}", tuple(self._transfer(method, task) for task in tasks)

    def _add(self, *methods: str) -> None:
        self.models |= {m: self._model(m) for m in methods if m not in self.models}

    def _model(self, method: str) -> Step:
        online = self.training | {"episodes": self.budget.episodes}
        if method == "random":
            return Step("untrained", method, {"algorithm": self.algorithm})
        if method in EXTENSION:
            return Step("extension", method, online, learner=OURS if method == OURS else "constant")
        if method in (*OFFLINE, LONG):
            return self._offline(method, MAIN if method == LONG else method, PUBLISHED)
        return Step("online", method, online, learner=method)

    def _halves(self, source: str, methods: tuple[str, ...]) -> tuple[Step, ...]:
        """The main models use one half from each source; only ablations pay for the second."""
        settings = self.common | {"algorithm": self.algorithm, "source": source}
        settings |= {"count": ceil(self.budget.trajectories / 2)}
        needs = {"controllers": tuple(self.models[method] for method in methods)}
        return tuple(
            Step("collect", f"{source}-{half}", settings | {"half": half}, needs) for half in (1, 2)
        )

    def _offline(self, name: str, method: str, variant: Variant) -> Step:
        loss = {"conservatism": variant.conservatism, "last_weight": variant.last_weight}
        settings = self.training | {
            "share": variant.share,
            "count": self.budget.trajectories,
            "checkpoints": LONG_CHECKPOINTS if name == LONG else self.settings.checkpoints,
            "options": {
                "updates": self.settings.long_updates if name == LONG else self.budget.updates,
                "batch_size": self.budget.batch_size,
                "device": self.device,
                **(loss if method == MAIN else {}),
            },
        }
        needs = {
            "taught": self.taught[: 1 + (variant.share > 0.5)],
            "explored": self.explored[: 1 + (variant.share < 0.5)],
        }
        return Step("offline", name, settings, needs, method)

    def _scoring(self, method: str) -> tuple[Step, ...]:
        return (self._evaluation(self.models[method]),) * (method in self.settings.methods)

    def _evaluation(self, model: Step) -> Step:
        settings = self.common | {"runs": self.settings.runs}
        return Step("evaluate", model.name, settings, {"controllers": (model,)})

    def _transfer(self, method: str, task: str) -> Step:
        settings = self.settings.transfer.model_dump(include={"generations", "steps", "runs"})
        settings |= {"task": task, "seed": self.seed}
        needs = {"controllers": (self.models[method],)}
        return Step("transfer", method, settings, needs, libraries=simulator())
