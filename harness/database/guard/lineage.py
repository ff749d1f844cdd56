"""Decides whether a name in a query can lead to denied data.

A hidden column may be passed up through subqueries by `*` or by name, since nothing depends on it until it is
used. Any other use is refused. A name is cleared only where every engine is sure to resolve it as we do.
"""

from collections.abc import Iterable

from harness.database.engines.rules import Rules
from harness.database.guard.refusal import Refusal, shown, some_of
from harness.database.guard.scope import STAR, Mention, Name, Source


def denial(mention: Mention, everything: list[Source], rules: Rules) -> Refusal | None:
    """Give the refusal for a name that may read a hidden column, or a whole row that has one."""
    sources, is_own_column = _within_reach(mention, everything)
    for source in (source for source in sources if source.hidden):
        for place, part in enumerate(mention.name):
            if part != STAR and source.hides(part) and not _is_qualified_away(mention, place, rules):
                return denied(part, " For another table's column of that name, write table.column.")
            if not _is_alias(part, source, rules):
                continue
            if rest := mention.name[place + 1 :]:
                if rest[0] != STAR and source.hides(rest[0]):
                    return denied(f"{part}.{rest[0]}")
                is_column = rest[0] in source.columns or rest[0] in (source.order or ())
                is_row = rest[0] == STAR or (rules.row_values and not is_column)
            else:  # A column may share its name with a table.
                is_column = _is_qualified_away(mention, place, rules) if place else is_own_column
                is_column |= not place and source.exact and part in source.columns
                is_row = rules.row_values and not is_column
            if is_row:
                return whole_row(source)
    return None


def _within_reach(mention: Mention, everything: list[Source]) -> tuple[list[Source], bool]:
    """Give the sources that a name may refer to, and whether it is surely a column at its own level."""
    found: list[Source] = []
    owner, is_own = None, False
    for depth, level in enumerate(mention.scope.outwards()):
        if level.sees == "anything":
            return (found if owner else everything), is_own
        if owner:  # DuckDB tries the outer queries with `alias.column` if binding it fails for any reason.
            found += (source for source in level.sources if source.alias == owner.alias)
            continue
        found += [*level.sources, *level.hidden_aliases]
        if level.sees == "all":
            owner = next((source for source in level.sources if _surely_has(source, mention.name)), None)
            is_own = bool(owner) and not depth
    return found, is_own


def _surely_has(source: Source, name: Name) -> bool:
    return source.exact and name[-1] in source.columns and name[:-1] in ((), (source.alias,))


def _is_alias(name: str, source: Source, rules: Rules) -> bool:
    return name == source.alias if source.alias else name.rstrip("0123456789") == rules.subquery_name


def _is_qualified_away(mention: Mention, place: int, rules: Rules) -> bool:
    """Whether this part of a dotted name is a table's alias, or a permitted column of the alias before it."""
    name, visible = mention.name, mention.scope.visible()
    if place:
        owners = [source for source in visible if source.alias == name[place - 1]]
        is_locator = name[place] in rules.row_locators
        if owners and all(name[place] in o.columns or (is_locator and not o.hidden) for o in owners):
            return True
    if place == len(name) - 1:
        return False
    # Where a dot can also read a field, only a table that surely has the column wins over a hidden struct.
    level = mention.scope
    is_sure = level.sees == "all" and any(_surely_has(source, name[:2]) for source in level.sources)
    return not rules.struct_fields or (not place and is_sure)


def joins_on_hidden(sources: list[Source]) -> bool:
    """Whether a NATURAL JOIN of these sources may compare a hidden column."""
    return any(
        not other.exact
        or other.open
        or other.unnamed
        or any(map(source.hides, (*other.columns, *other.hidden)))
        for place, source in enumerate(sources)
        if source.hidden
        for other in (*sources[:place], *sources[place + 1 :])
    )


def denied(column: str, hint: str = " Use the other columns.") -> Refusal:
    return Refusal("denied_column", f"Reading the column {shown(column)} is not allowed.{hint}")


def whole_row(source: Source, named: Iterable[str] = ()) -> Refusal:
    """Refuse the use of all a source's columns. It names a hidden one only if the query did."""
    if column := next((name for name in named if name in source.hidden), None):
        return denied(column)
    owner = shown(source.alias) if source.alias else "a table in the query"
    return Refusal(
        "denied_column",
        f"Some columns of {owner} are not allowed, so `*` and its whole row cannot be returned or compared. "
        f"Name the ones you need: {some_of(source.columns.values())}.",
    )
