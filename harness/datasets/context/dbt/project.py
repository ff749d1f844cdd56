"""Reads `schema.yml` files, a project's folder or a manifest into one form."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from harness.core.errors import InputError
from harness.core.files import read_text
from harness.core.hashing import digest, file_digest
from harness.datasets.context.dbt.inline import definitions
from harness.datasets.context.dbt.loose import Entry, entries, listed, mapping, reference, setting, text
from harness.datasets.context.editable import load_yaml

_SKIPPED = frozenset({"target", "dbt_packages", "dbt_modules", "logs", "node_modules", "venv", "env"})
_PATHS = {"model-paths": "models", "seed-paths": "seeds", "snapshot-paths": "snapshots", "docs-paths": "docs"}
_PATHS |= {"macro-paths": "macros", "analysis-paths": "analyses"}
_DOC_BLOCK = re.compile(
    r"\{%-?\s*docs\s+(\w+)\s*-?%\}((?:(?!\{%-?\s*docs\b).)*?)\{%-?\s*enddocs\s*-?%\}", re.DOTALL
)
_DOC_CALL = re.compile(r"""\{\{-?\s*doc\((?:[^(),]*,)?\s*["'](\w+)["']\s*\)\s*-?\}\}""")
_JINJA = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{#[^{}]*#\}")
_DEFINITIONS = (".sql", ".py", ".csv")
_UPSTREAM = frozenset({"staging", "stage", "stg", "intermediate", "base", "raw", "snapshots"})


@dataclass
class Node:
    """A model, seed, snapshot or source table, with its properties as a `schema.yml` has them."""

    properties: Entry
    table: str
    """Empty for an ephemeral model."""
    namespace: str = ""
    is_source: bool = False
    folders: tuple[str, ...] = ()
    kind: str = "models"
    """Its section of `dbt_project.yml`."""
    inherited: list[Entry] = field(default_factory=list)
    """The settings of its source, or of its folders in `dbt_project.yml` and of its own SQL."""
    file: str = ""
    """The name of a version's SQL file, if that is not its own."""

    @property
    def is_upstream(self) -> bool:
        return self.is_source or not _UPSTREAM.isdisjoint(self.folders)


@dataclass
class Project:
    nodes: dict[str, Node] = field(default_factory=dict)
    """By the name that `reference` gives."""
    other_names: dict[str, str] = field(default_factory=dict)
    """The latest version of each versioned model, and the node of each relation in a manifest."""
    semantic_models: list[Entry] = field(default_factory=list)
    metrics: list[Entry] = field(default_factory=list)
    docs: dict[str, str] = field(default_factory=dict)

    def prose(self, value: object) -> str:
        """Give a description on one line, with its doc blocks filled in and any other Jinja left out."""
        filled = _DOC_CALL.sub(lambda call: self.docs.get(call[1], ""), text(value))
        return " ".join(_JINJA.sub("", filled).split())


def read_project(path: Path) -> Project:
    project, files = Project(), _files(path)
    defined = {file: definitions(file) for file in files if file.suffix in _DEFINITIONS}
    homes = {name: file.parent for file, own in defined.items() for name in own}
    configs = {name: config for own in defined.values() for name, config in own.items()}
    root = path if path.is_dir() else path.parent
    root = root.parent if root.name in _UPSTREAM and root / "dbt_project.yml" not in files else root
    for file in files:
        if file.suffix == ".md":
            project.docs |= dict(_DOC_BLOCK.findall(read_text(file, errors="replace")))
        elif file.suffix == ".json":
            _add_manifest(project, file)
        elif file.suffix in (".yml", ".yaml") and file.name != "dbt_project.yml":
            _add_properties(project, mapping(load_yaml(file)), file.parent, homes, root)
    if (root / "dbt_project.yml") in files:
        for name, home in homes.items():
            if not {"macros", "analyses"} & {*(folders := home.relative_to(root).parts)}:
                kind = next((kind for kind in ("seeds", "snapshots") if kind in folders[:1]), "models")
                project.nodes.setdefault(name, Node({}, name, folders=folders, kind=kind))
        settings = mapping(load_yaml(root / "dbt_project.yml"))
        for name, node in project.nodes.items():
            node.inherited += () if node.is_source else _folder_settings(settings, node, name)
    for name, node in project.nodes.items():
        if not node.is_source and "resource_type" not in node.properties:  # A manifest's are configured.
            _configure(node, configs.get(node.file if node.file in configs else name, {}))
    if not (project.nodes or project.metrics or project.semantic_models):
        advice = "Give a dbt project's folder, a schema.yml or a manifest.json"
        raise InputError(f"it describes no model, source or metric. {advice}.", path)
    return project


def project_hash(path: Path) -> str:
    """Hash what is read of a project: its properties and docs, and its models' places and configs."""
    if path.is_file() and path.name != "dbt_project.yml":
        return digest(sorted(map(file_digest, _files(path))))
    root = path if path.is_dir() else path.parent
    return digest({file.relative_to(root).as_posix(): _content(file) for file in _files(path)})


def _content(file: Path) -> object:
    if file.suffix not in _DEFINITIONS:
        return file_digest(file)
    own = definitions(file)
    return own == {file.stem.lower(): {}} or own


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError("there is no such file or folder. Check context.dbt.", path)
    if path.name == "dbt_project.yml":
        return _files(path.parent)
    if path.is_file():
        docs = [] if path.suffix == ".json" else sorted(path.parent.glob("*.md"))
        return [path, *(file for file in docs if "enddocs" in read_text(file, errors="replace"))]
    if not (settings := path / "dbt_project.yml").is_file():
        return [path / "manifest.json"] if (path / "manifest.json").is_file() else sorted(_walk(path))
    given = mapping(load_yaml(settings))
    folders = {path / text(name) for key, usual in _PATHS.items() for name in listed(given.get(key, usual))}
    inside = (folder for folder in folders if folder.resolve().is_relative_to(path.resolve()))
    found = sorted({file for folder in inside for file in _walk(folder)})
    manifest = path / "target" / "manifest.json"
    return [manifest] if not found and manifest.is_file() else [settings, *found]


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED and not name.startswith(".")]
        yield from (Path(parent, n) for n in names if n.endswith((".yml", ".yaml", ".md", *_DEFINITIONS)))


def _plain(value: object) -> str:
    """Give a name, unless Jinja would work it out."""
    return "" if "{" in text(value) else text(value).strip('"`')


def _configure(node: Node, own: Entry) -> None:
    """Place a node. As in dbt, its SQL's config wins over its properties, and they over `dbt_project.yml`."""
    layers = [own, node.properties, *reversed(node.inherited)]

    def chosen(*keys: str) -> str:
        return next(filter(None, (_plain(setting(layer, key)) for layer in layers for key in keys)), "")

    node.table = "" if chosen("materialized") == "ephemeral" else chosen("alias") or node.table
    node.namespace = chosen("schema", "target_schema")
    node.inherited = [*node.inherited, own]


def _version(model: Entry, version: Entry) -> Entry:
    """Give a version's properties: its model's, with the columns that it adds and those that it keeps."""
    given = entries(listed(version.get("columns")))
    rule = next((one for one in given if "name" not in one), {})
    shared = {text(one.get("name")): one for one in entries(listed(model.get("columns")))}
    included = rule["include"] if isinstance(rule.get("include"), list) else shared
    columns = [
        one for name, one in shared.items() if name in included and name not in listed(rule.get("exclude"))
    ]
    columns += [shared.get(text(one["name"]), {}) | one for one in given if "name" in one]
    ours, theirs = mapping(model.get("config")), mapping(version.get("config"))
    config = ours | theirs | {"tags": [*listed(ours.get("tags")), *listed(theirs.get("tags"))]}
    config["meta"] = mapping(ours.get("meta")) | mapping(theirs.get("meta"))
    return model | version | {"columns": columns, "config": config}


def _add_versions(project: Project, name: str, homes: dict[str, Path], root: Path) -> None:
    """Add each version of a model. The model's own name, which a view may have, stands for the latest."""
    model = project.nodes[name]
    versions = {text(one.get("v")).lower(): one for one in entries(listed(model.properties.get("versions")))}
    latest = text(model.properties.get("latest_version")).lower()
    latest = latest or max(versions, key=lambda v: (len(v.partition(".")[0]), v), default="")
    for number, version in versions.items():
        own = f"{name}_v{number}"
        file = text(version.get("defined_in")).lower() or (
            name if number == latest and own not in homes else own
        )
        folders = homes[file].relative_to(root).parts if file in homes else model.folders
        properties = _version(model.properties, version)
        project.nodes[own] = Node(properties, own.replace(".", "_"), folders=folders, file=file)
        if number == latest:
            project.nodes[name] = Node(properties, name, folders=folders, file=file)
            project.other_names[name] = own


def _add_properties(project: Project, file: Entry, folder: Path, homes: dict[str, Path], root: Path) -> None:
    for kind in ("models", "seeds", "snapshots"):
        for entry in entries(listed(file.get(kind))):
            name = text(entry.get("name")).lower()
            folders = homes.get(name, folder).relative_to(root).parts + (kind,) * (kind == "snapshots")
            project.nodes[name] = Node(entry, name, folders=folders, kind=kind)
            _add_versions(project, name, homes, root)
    for source in entries(listed(file.get("sources"))):
        for entry in entries(listed(source.get("tables"))):
            table = _plain(entry.get("identifier")) or text(entry.get("name"))
            node = Node(
                entry, table, _plain(source.get("schema", source.get("name"))), True, inherited=[source]
            )
            project.nodes[f"{text(source.get('name'))}.{text(entry.get('name'))}".lower()] = node
    project.semantic_models += entries(listed(file.get("semantic_models")))
    project.metrics += entries(listed(file.get("metrics")))


def _folder_settings(settings: Entry, node: Node, own: str) -> Iterator[Entry]:
    level = mapping(settings.get(node.kind))
    own = text(node.properties.get("name")).lower() or own
    for name in (text(settings.get("name")), *node.folders[1:], own, ""):
        yield {str(key).removeprefix("+"): value for key, value in level.items()}
        level = mapping(level.get(name))


def _add_manifest(project: Project, path: Path) -> None:
    try:
        manifest = mapping(msgspec.json.decode(read_text(path)))
    except msgspec.DecodeError as error:
        raise InputError(f"this is not JSON ({error}). Make it again with `dbt parse`.", path) from None
    tests: dict[str, list[Entry]] = defaultdict(list)
    relations: dict[str, str] = {}
    for entry in (*entries(manifest.get("nodes")), *entries(manifest.get("sources"))):
        kind, name = entry.get("resource_type"), text(entry.get("name")).lower()
        if test := mapping(entry.get("test_metadata")):
            arguments = mapping(test.get("kwargs")) | {"config": entry.get("config")}
            arguments.setdefault("column_name", entry.get("column_name"))
            attached = text(entry.get("attached_node")).split(".", 3)[2:]  # As in `model.shop.orders.v2`.
            owner = "_".join(attached).lower() if attached else reference(arguments.get("model"))
            tests[owner].append({text(test.get("name")): arguments})
        elif kind in ("model", "seed", "snapshot", "source"):
            if version := text(entry.get("version")).lower():
                if version == text(entry.get("latest_version")).lower():
                    project.other_names[name] = f"{name}_v{version}"
                name = f"{name}_v{version}"
            table = text(entry.get("alias") or entry.get("identifier")) or name
            table = "" if setting(entry, "materialized") == "ephemeral" else table
            folders = (*map(text, listed(entry.get("fqn"))[1:-1]), f"{kind}s")
            key = f"{text(entry.get('source_name')).lower()}.{name}" if kind == "source" else name
            project.nodes[key] = Node(entry, table, text(entry.get("schema")), kind == "source", folders)
            # Compiling turns a constraint's `ref` into this name.
            if relation := text(entry.get("relation_name")).lower():
                relations[relation] = key
    for key, node in project.nodes.items():
        node.properties["data_tests"] = tests[key]
    for name, latest in project.other_names.items():
        project.nodes.setdefault(name, replace(project.nodes[latest], table=name))
    project.other_names |= relations
    project.semantic_models += entries(manifest.get("semantic_models"))
    project.metrics += entries(manifest.get("metrics"))
