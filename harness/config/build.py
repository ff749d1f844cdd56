"""Plain configs to frozen typed objects, and back."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from functools import cache, partial
from inspect import iscoroutinefunction
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Any, Protocol, Union, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from harness.config.names import CONF, EXTRA_MODELS, import_path, name_of, stable
from harness.core.crashes import in_users_code
from harness.core.errors import InputError, did_you_mean
from harness.core.files import ASSETS
from harness.core.secrets import redact
from harness.models.credentials import public_fields, shown
from harness.models.protocol import HidesOptions

TARGET, PACKAGED = "_target_", "pkg://"


class UnknownKey(InputError):
    """An option that its component does not take."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key, self.args = key, (message, key)


def build(node: Any, kind: Any = object, key: str = "") -> Any:
    """Build the object that a config node describes: its `_target_` if it names one, else a `kind`."""
    if is_dataclass(node):
        return node
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    record: Any = next((member for member in members if is_dataclass(member)), None)
    if get_origin(kind) is dict and _is_protocol(inner := get_args(kind)[1]) and isinstance(node, Mapping):
        named = ((name, build(item, inner | None, _join(key, name))) for name, item in node.items())
        return {name: component for name, component in named if component is not None}
    if record and isinstance(node, Mapping) and stable(str(node.get(TARGET))) == name_of(record):
        return _construct(record, node, key)
    if isinstance(node, Mapping) and TARGET in node:
        if node[TARGET] is not None:
            cls = locate(node[TARGET], key)
            if any(map(_is_awaited, members)) and not _is_awaited(cls):
                raise InputError(f"{key}: {node[TARGET]} has no `async def __call__`. Give it one.")
            return _construct(cls, node, key)
        for option in (_join(key, name) for name in node if name != TARGET):
            raise UnknownKey(f"{option} is set, but this arm has no {key}. Choose one with {key}=...", option)
        return None
    if record and isinstance(node, Mapping):
        return _construct(record, node, key)
    if node is None and NoneType in members:
        return None
    if record and set(members) <= {record, NoneType}:
        options = ", ".join(option.name for option in fields(record) if option.init)
        raise InputError(f"{key} cannot be {shown(key, node)!r:.200}. Set its options: {options}.")
    if any(map(_is_protocol, members)):
        raise InputError(_no_component(node, key))
    return _validate(node, kind, key)


def _no_component(node: Any, key: str) -> str:
    """Say how to choose a component, for a key that has a stray value or only options."""
    group = "model" if key in EXTRA_MODELS else key.rpartition(".")[2]
    names = sorted(path.stem for path in CONF.glob("*/*.yaml") if path.parent.name == group)
    if not names:
        return f"{key} names no component. Give its config a {TARGET}."
    if isinstance(node, str):
        problem = f"{key} cannot be {shown(key, node)!r:.200}.{did_you_mean(node, names)}"
    else:
        problem = f"{key} names no component (no {TARGET})."
    return f"{problem} Choose one with {key}=NAME, from: {', '.join(names)}."


def describe(value: Any, operational: bool = True, secrets: bool = False) -> Any:
    """Write the config that builds `value`, with paths left as `Path`.

    A field declared with `compare=False` is operational: it cannot change an answer.
    """
    again = partial(describe, operational=operational, secrets=secrets)
    if is_dataclass(value):
        hidden = {} if secrets else _masked_options(value)
        names = (option.name for option in fields(value) if option.init and (operational or option.compare))
        return {TARGET: name_of(type(value))} | {n: again(hidden.get(n, getattr(value, n))) for n in names}
    if isinstance(value, Mapping):
        return {name: again(item) for name, item in value.items()}
    return list(map(again, value)) if isinstance(value, tuple | list) else value


def _masked_options(component: Any) -> dict[str, Any]:
    """Mask the operational options that are named as credentials, and those that the component hides."""
    operational = {
        one.name: getattr(component, one.name) for one in fields(component) if one.init and not one.compare
    }
    own = component.stored_options() if isinstance(component, HidesOptions) else {}
    return public_fields(operational) | own


def components(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every dataclass in a built config, with its dotted key."""
    if is_dataclass(value):
        yield key, value
    for name, inner in _parts(value).items():
        yield from components(inner, _join(key, name))


def substitute(value: Any, change: Callable[[Any], Any]) -> Any:
    """Pass each component through `change`, innermost first. What holds no change is not copied."""
    changed = {
        name: new for name, old in _parts(value).items() if (new := substitute(old, change)) is not old
    }
    if isinstance(value, Mapping):
        return {**value, **changed} if changed else value
    if is_dataclass(value) and not isinstance(value, type):
        return change(replace(value, **changed) if changed else value)
    return value


def _parts(value: Any) -> Mapping[str, Any]:
    if is_dataclass(value):
        return {option.name: getattr(value, option.name) for option in fields(value) if option.init}
    return value if isinstance(value, Mapping) else {}


def as_text(node: Any) -> Any:
    """Turn a described config into its stored form: no `Path`, no place of installation and no secret."""
    if isinstance(node, Mapping):
        return {name: as_text(item) for name, item in node.items()}
    if isinstance(node, list):
        return [as_text(item) for item in node]
    if isinstance(node, Path):
        return PACKAGED + node.relative_to(ASSETS).as_posix() if node.is_relative_to(ASSETS) else str(node)
    return redact(node) if isinstance(node, str) else node


def check_keys(node: Mapping[str, Any], known: list[str], key: str = "") -> None:
    for name in node:
        if name not in known and name != TARGET:
            takes = f" It takes: {', '.join(known)}." if known else f" This arm's {key} takes no options."
            hint = did_you_mean(str(name), known) or takes
            if _join(key, name) == "seed":
                hint = " For several samples of each example, set repeats=N. dataset.seed picks the examples."
            if "." in str(name):
                hint = " In YAML, put each part on a line of its own, indented under the one before."
            raise UnknownKey(f"Unknown key {_join(key, name)!r}.{hint}", _join(key, name))


def _construct(cls: Any, node: Mapping[str, Any], key: str) -> Any:
    options = {option.name: option for option in fields(cls) if option.init}
    check_keys(node, list(options), key)
    for name, option in options.items():
        if name not in node and option.default is MISSING and option.default_factory is MISSING:
            raise InputError(f"{_join(key, name)} has no value. Set it in the config or the command.")
    kinds = _field_types(cls)
    return cls(**{name: build(node[name], kinds[name], _join(key, name)) for name in options if name in node})


def locate(target: object, key: str) -> Any:
    """Import the dataclass that a `_target_` names."""
    try:
        cls = resolve_name(import_path(str(target)))
    except SyntaxError as error:
        raise InputError(f"{error.msg}. Correct it.", Path(error.filename or key), error.lineno) from None
    except (ImportError, AttributeError, ValueError) as error:
        if in_users_code(error):  # The module was found, and one of its own lines failed.
            raise
        raise InputError(
            f"{key}: cannot import {target} ({error}). Check the name, and give its folder with --config-dir."
        ) from None
    if not (isinstance(cls, type) and is_dataclass(cls)):
        raise InputError(f"{key}: {target} is not a dataclass. Declare it with @dataclass(frozen=True).")
    return cls


def _is_protocol(kind: Any) -> bool:
    return isinstance(kind, type) and Protocol in kind.__bases__


def _is_awaited(cls: Any) -> bool:
    return isinstance(cls, type) and iscoroutinefunction(cls.__call__)


def _with_text_keys(node: Any) -> Any:
    """YAML reads the keys of `logit_bias: {50256: -100}` as numbers, which JSON does not allow."""
    return {str(key): _with_text_keys(item) for key, item in node.items()} if isinstance(node, dict) else node


def _validate(node: Any, kind: Any, key: str) -> Any:
    node = [node] if get_origin(kind) is tuple and isinstance(node, str) else node
    node = [_located(item) for item in node] if isinstance(node, list) else _located(_with_text_keys(node))
    try:
        value = _adapter(kind).validate_python(node)
    except ValidationError as error:
        raise InputError(f"{key} cannot be {shown(key, node)!r:.200}. {error.errors()[0]['msg']}.") from None
    return value.expanduser() if isinstance(value, Path) else value


def _located(node: Any) -> Any:
    is_packaged = isinstance(node, str) and node.startswith(PACKAGED)
    return str(ASSETS / node.removeprefix(PACKAGED)) if is_packaged else node


@cache
def _field_types(cls: type) -> dict[str, Any]:
    try:
        return get_type_hints(cls, include_extras=True)
    except NameError as error:
        raise InputError(f"In the types of {cls.__name__}'s options, {error}. Import it.") from None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    lenient = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True, extra="forbid")
    return TypeAdapter(kind, config=None if is_dataclass(kind) else lenient)


def _join(key: str, name: object) -> str:
    return f"{key}.{name}" if key else str(name)
