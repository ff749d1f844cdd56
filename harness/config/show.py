"""`--cfg` and `--info`: what Hydra composed, and from where, with secrets masked."""

import io
import logging
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import yaml
from hydra._internal.hydra import Hydra
from omegaconf import OmegaConf

from harness.config.compose import Composer, explained
from harness.config.overrides import masked
from harness.core.secrets import unseal
from harness.models.credentials import shown


def config_text(composer: Composer, job: Sequence[str], part: str, resolve: bool, package: str | None) -> str:
    """Write a job's config as YAML: its `job` part, its `hydra` part, or `all`."""
    whole: Any = OmegaConf.to_container(composer.load(job), enum_to_str=True)
    hydra = whole.pop("hydra")
    hydra["overrides"] = {kind: list(map(masked, texts)) for kind, texts in hydra["overrides"].items()}
    del hydra["job"]["override_dirname"]  # It holds every override as it was typed.
    own = composer.compose(job) if resolve else whole
    node = {"job": own, "hydra": {"hydra": hydra}, "all": {"hydra": hydra} | own}[part]
    node = shown("", unseal(node))
    for name in package.split(".") if package else ():
        node = node.get(name) if isinstance(node, Mapping) else None
    return yaml.safe_dump(node, sort_keys=False, allow_unicode=True)


def info_text(composer: Composer, job: Sequence[str], topic: str) -> str:
    """Write one of Hydra's own reports. The config is ours, since Hydra would show its secrets."""
    topics = ["plugins", "searchpath", "defaults", "defaults-tree"] if topic == "all" else [topic]
    # These reports depend only on the choices of groups.
    choices = [text for text in map(composer.loader.for_hydra, job) if not text.startswith("++")]
    root, text = logging.getLogger(), io.StringIO()
    before = root.handlers[:], root.level
    try:
        with redirect_stdout(text), explained():
            for one in (one for one in topics if one != "config"):
                root.handlers = []
                Hydra("sqlharness", composer.loader).show_info(one, composer.config_name, choices)
    finally:
        root.handlers, root.level = before
    return text.getvalue() + (
        config_text(composer, job, "job", False, None) if topic in ("all", "config") else ""
    )
