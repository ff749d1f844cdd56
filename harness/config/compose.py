"""Composes plain configs from overrides. Nothing outside this package sees Hydra."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext, RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from harness.config.folders import how_to_pick, use_folder
from harness.config.names import CONF
from harness.config.overrides import Loader, key_of, quoted
from harness.core.errors import InputError, did_you_mean
from harness.core.secrets import redact, unseal

T = TypeVar("T")

Task = Callable[[int, list[str]], T]
"""Runs one job, given its number and its overrides."""


class Composer:
    """Composes our config groups and those in a user's folder, whose modules become importable."""

    def __init__(self, config_name: str = "config", config_dir: Path | None = None) -> None:
        setbase("1.3")
        setup_globals()
        search_path = create_config_search_path(f"file://{CONF}")
        if config_dir:
            search_path.append("user", use_folder(config_dir), SearchPathQuery(provider="main"))
        self.config_name, self.config_dir, self.loader = config_name, config_dir, Loader(search_path)
        self._loaded: dict[tuple[str, ...], DictConfig] = {}

    def choices(self, group: str) -> list[str]:
        return self.loader.get_group_options(group)

    def expand(self, overrides: Sequence[str], multirun: bool = False) -> list[list[str]]:
        """List the overrides of each job that a command's own words describe."""
        with explained():
            return self.loader.expand(overrides, multirun)

    def grid(self, overrides: Sequence[str], multirun: bool) -> list[list[str]]:
        """List the overrides of each job, with those that `hydra.sweeper.params` in a config adds."""
        jobs = []
        for job in self.expand(overrides, multirun):
            hydra = self.load(job).hydra
            given = set(map(key_of, job))
            params = [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]
            params = [text for text in params if key_of(text) not in given]
            if params and not multirun and hydra.mode != RunMode.MULTIRUN:
                logging.getLogger(__name__).warning("hydra.sweeper.params is left out. Add -m to sweep it.")
                params = []
            jobs += [[*job, *more] for more in self.expand(params, multirun=True)]
        return jobs

    def load(self, overrides: Sequence[str]) -> DictConfig:
        """Compose one job's config as Hydra holds it: unresolved, and with its `hydra` node."""
        if (key := tuple(overrides)) not in self._loaded:
            with explained():
                self._loaded[key] = self.loader.load_configuration(self.config_name, list(key), RunMode.RUN)
        return self._loaded[key]

    def compose(self, overrides: Sequence[str]) -> dict[str, Any]:
        """Compose one job's plain config, resolved, with the name of its arm."""
        composed = self.load(overrides)
        chosen = dict(composed.hydra.runtime.choices)
        with explained():
            own = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
            plain = unseal(OmegaConf.to_container(own, resolve=True, throw_on_missing=True))
        self._check_picks(plain, chosen)
        return {"arm": chosen["arm"]} | plain if chosen.get("arm") else plain

    def value(self, text: str) -> tuple[str, object]:
        """Read the key and value of one plain override."""
        override = self.loader.parse(self.expand([text])[0][0], multirun=False)
        return override.key_or_group, unseal(override.value())

    def first_job(self, overrides: Sequence[str]) -> list[str]:
        """List the overrides of a sweep's first job, leaving out any that only a sweeper plug-in can fill."""
        parsed = ((text, self.loader.parse(text, multirun=True)) for text in overrides)
        listed = [text for text, one in parsed if not one.is_sweep_override() or one.is_discrete_sweep()]
        return self.expand(listed, multirun=True)[0]

    def uses_plugin(self, kind: str, job: Sequence[str]) -> bool:
        """Whether a job's `launcher` or `sweeper` is other than Hydra's basic one."""
        return self.load(job).hydra.runtime.choices[f"hydra/{kind}"] != "basic"

    def launch(self, jobs: Sequence[Sequence[str]], task: Task[T]) -> list[T]:
        """Run `task` for each job, through the launcher that the first job chooses."""
        with self._for_plugin(jobs[0], task) as arguments:
            returned = Plugins.instance().instantiate_launcher(**arguments).launch(jobs, 0)
        return [job.return_value for job in returned]

    def search(self, overrides: Sequence[str], direction: str, task: Task[float]) -> None:
        """Let the sweeper plug-in that the overrides choose run `task` on the jobs that it picks."""
        first = self.first_job(overrides)
        towards = (
            [f"hydra.sweeper.direction={direction}"] if "direction" in self.load(first).hydra.sweeper else []
        )
        typed = [self.loader.parse(text, multirun=True).input_line or "" for text in overrides]
        with self._for_plugin([*first, *towards], task) as arguments:
            sweeper = Plugins.instance().instantiate_sweeper(**arguments)
            sweeper.sweep([text for text in typed if not key_of(text).startswith("hydra")])

    @contextmanager
    def _for_plugin(self, job: Sequence[str], task: Task[Any]) -> Iterator[dict[str, Any]]:
        """Give the arguments that set up a launcher or a sweeper, whose own files go to a scratch folder."""

        def run(_: DictConfig) -> object:
            hydra = HydraConfig.get()
            return task(hydra.job.num, list(hydra.overrides.task))

        quiet = ["hydra/job_logging=none", "hydra/hydra_logging=none", "hydra.output_subdir=null"]
        with TemporaryDirectory() as scratch, explained():
            words = [*job, *quiet, f"hydra.sweep.dir={quoted(scratch)}"]
            config = self.loader.load_configuration(self.config_name, words, RunMode.MULTIRUN)
            yield {
                "hydra_context": HydraContext(self.loader, Callbacks()),
                "task_function": run,
                "config": config,
            }

    def _check_picks(self, plain: Mapping[str, Any], chosen: Mapping[str, str]) -> None:
        """Refuse `arm: full` in a file, which would rename the arm in force and choose nothing."""
        for group, choice in chosen.items():
            value = plain.get(group)
            if not isinstance(value, str) or (
                group == "arm" and value not in {*self.choices(group)} - {choice}
            ):
                continue
            raise InputError(
                redact(f"A config sets {group} to {value!r}, which picks nothing. {how_to_pick(group)}")
            )


@contextmanager
def explained() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's errors into one line with a next step."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        options = list(error.options or ())
        advice = f" Choose from: {', '.join(options)}." if options else ""
        if group.startswith("hydra/"):
            advice += f" Install a plug-in first, such as hydra-{name}-{group.removeprefix('hydra/')}."
        else:
            advice += " For one of your own, name its folder with --config-dir."
        raise InputError(
            f"There is no {group or 'config'} {name!r}.{did_you_mean(name, options)}{advice}"
        ) from None
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} has no value. Add {error.full_key}=... to the command.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError, ValueError) as error:
        cause = f" {error.__cause__}" if error.__cause__ else ""
        raise InputError(redact(" ".join(f"Bad config: {error}{cause}".split()))) from None
