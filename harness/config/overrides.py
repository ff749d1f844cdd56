"""Reads overrides as people type them, and writes them as Hydra needs them."""

from collections.abc import Sequence

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import ConfigCompositionException, HydraException
from hydra.types import RunMode
from omegaconf import DictConfig

from harness.config.names import EXTRA_MODELS
from harness.core.errors import InputError
from harness.core.secrets import redact, seal, unseal
from harness.models.credentials import shown

NESTED_GROUPS = ("selector",)
"""Groups that are chosen where they are used, as in `solver.selector=pairwise`."""


class Loader(ConfigLoaderImpl):
    """Hydra's loader, on which any key can be set with no `+`. The builder then catches misspellings."""

    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self._groups = self.get_group_options("", ObjectType.GROUP)
        self._parser = OverridesParser.create(self)

    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        words = list(map(self.for_hydra, overrides))
        try:
            return super().load_configuration(config_name, words, run_mode, False, validate_sweep_overrides)
        except ConfigCompositionException as error:
            # Where a solver has no selector to replace, one is added, and the builder judges that key.
            absent = [word for word in words if "@" in word and f"use +{word}" in str(error)]
            if not absent:
                raise
            words = [f"+{word}" if word in absent else word for word in words]
            return super().load_configuration(config_name, words, run_mode, False, validate_sweep_overrides)

    def for_hydra(self, text: str) -> str:
        """Add the `+`, `++` or package that Hydra wants on an override."""
        key, _, value = text.partition("=")
        name = key_of(text)
        parent, _, last = name.rpartition(".")
        if "@" in key and name.partition("@")[0] in NESTED_GROUPS:
            return f"{name}={value}"
        if key.startswith(("~", "hydra")) or "@" in key:
            return text
        if ((parent and last == "model") or name in EXTRA_MODELS) and value in self.get_group_options(
            "model"
        ):
            return f"+model@{name}={value}"
        if parent and last in NESTED_GROUPS and value in self.get_group_options(last):
            return f"{last}@{name}={value}"
        is_group = name in self._groups and not value.startswith("{")
        return f"{name}={value}" if is_group else f"++{name}={value}"

    def parse(self, text: str, multirun: bool) -> Override:
        """Parse an override. A value that Hydra's grammar rejects, such as a URL, is taken as text."""
        sealed = seal(text)
        key, _, value = sealed.partition("=")
        literal = ",".join(map(quoted, value.split(",") if multirun else [value]))
        for form in (sealed, f"{key}={literal}") if "=" in text or text.startswith("~") else ():
            try:
                return self._parser.parse_overrides([form])[0]
            except HydraException:
                continue
        raise InputError(f"{masked(text)!r} is not an override. Write key=value, such as arm=full.")

    def expand(self, overrides: Sequence[str], multirun: bool) -> list[list[str]]:
        """List the overrides of each job, as Hydra's basic sweeper splits them."""
        parsed = (self.parse(text, multirun) for text in overrides)
        latest = list({override.get_key_element(): override for override in parsed}.values())
        for one in latest:
            if one.is_sweep_override() and not multirun:
                advice = "Sweep a list with `run -m`, or quote the value"
                raise InputError(f"{one.get_key_element()} has several values. {advice}.")
            if one.is_sweep_override() and not one.is_discrete_sweep():
                advice = "List its values, or search it with `run -m hydra/sweeper=optuna`"
                raise InputError(f"{one.get_key_element()} is an interval. {advice}.")
        (jobs,) = BasicSweeper.split_arguments(latest, max_batch_size=None)
        typed = [None if one.is_sweep_override() else one.input_line for one in latest]
        return [[as_typed or text for as_typed, text in zip(typed, job, strict=True)] for job in jobs]


def key_of(override: str) -> str:
    return override.lstrip("+").partition("=")[0]


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def masked(override: str) -> str:
    """Write an override as it may be shown or stored."""
    key, equals, text = override.partition("=")
    if not equals:
        return redact(override)
    try:  # As a list, a single value and a sweep's values read alike.
        values = unseal(OverridesParser.create().parse_override(f"key=[{text}]").value())
    except HydraException:
        values = [unseal(text)]
    public = [shown(key, value) for value in values]
    return override if public == values else f"{key}={','.join(map(str, public))}"
