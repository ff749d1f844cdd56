"""The guard's rules on what a policy hides. Each raises a `Refusal` or returns."""

from sqlglot import exp
from sqlglot.tokens import TokenType

from harness.database.guard import lineage
from harness.database.guard.lexing import grammar
from harness.database.guard.parsing import in_context
from harness.database.guard.query import Query
from harness.database.guard.refusal import Refusal, shown, some_of

BEFORE_A_TYPE_OR_UNIT = {TokenType.ALIAS, TokenType.DCOLON, TokenType.STRING, TokenType.NUMBER}


def tables_are_allowed(query: Query) -> None:
    access, linked = query.access, query.linked
    for name, relation in query.tables.items():
        if relation is None:
            hint = access.suggest(name[-1], linked) or " Use only the tables in the schema."
            raise Refusal("unknown_table", f"There is no table {shown('.'.join(name))}.{hint}")
        label = relation.label
        if obstacle := access.obstacle(relation):
            reason = f"Reading {shown(label)} is not allowed: {obstacle}. Use the other tables."
            raise Refusal("denied_table", reason)
        if linked is not None and label not in linked:
            whole = access.catalog.ancestors(relation) if relation.is_partition else [relation]
            if {table.label.lower() for table in whole}.isdisjoint(map(str.lower, linked)):
                raise Refusal(
                    "unlinked_table", f"{shown(label)} was not offered. Use only: {some_of(linked)}."
                )


def hidden_columns_are_unused(query: Query) -> None:
    """Refuse a query whose rows, or their order or errors, could depend on a hidden column."""
    names = query.names
    if not names.select_lists.restricted:
        return
    compared = (sources for sources in names.natural_joins if lineage.joins_on_hidden(sources))
    for sources in (*names.whole_rows, *compared):
        for source in sources:
            if source.hidden:
                raise lineage.whole_row(source, names.select_lists.passed_on)
    if restricted := [source for source in names.sources if source.hidden]:
        restricted = list(
            {(source.alias, source.hidden, *source.columns): source for source in restricted}.values()
        )
        for mention in names.uses:
            if refusal := lineage.denial(mention, restricted, query.rules):
                raise refusal
        _check_unparsed_words(query, frozenset().union(*(source.hidden for source in restricted)))


def hidden_columns_are_not_returned(query: Query) -> None:
    if query.result.hidden:
        raise lineage.whole_row(query.result, query.names.select_lists.passed_on)


def _check_unparsed_words(query: Query, hidden: frozenset[str]) -> None:
    """Refuse a hidden name that sqlglot took for a keyword, since the engine may not."""
    statement = query.statement
    units = {
        after.start
        for before, token, after in in_context(statement.tokens)
        if before.text.upper() == "EXTRACT" and token.token_type is TokenType.L_PAREN
    }
    names = {node.meta.get("start") for node in statement.tree.find_all(exp.Identifier)}
    for before, token, after in in_context(statement.tokens):
        word = statement.engine.fold(token.text, token.token_type is TokenType.IDENTIFIER)
        if word not in hidden or token.start in names or token.token_type is TokenType.STRING:
            continue
        is_keyword = (
            before.token_type in BEFORE_A_TYPE_OR_UNIT
            or after.token_type in (TokenType.L_PAREN, TokenType.STRING)
            or token.start in units
        )
        if not is_keyword:
            raise lineage.denied(word)


def types_are_not_tables(query: Query) -> None:
    """Refuse a cast to a table's row type, since `(NULL::staff).*` lists the columns of `staff`."""
    if not (query.rules.row_types and query.access.policy.restricts):
        return
    for kind in filter(None, (node.args.get("kind") for node in query.names.types)):
        name = (kind if isinstance(kind, str) else kind.name).lower()
        if any(r.name.lower() in (name, name.lstrip("_")) for r in query.access.catalog.by_key.values()):
            raise Refusal("denied_table", f"A cast to the row type {shown(name)} is not allowed. Remove it.")


def types_are_not_hidden(query: Query) -> None:
    """Refuse an enum that only hidden columns hold, since its labels are their values."""
    if not (hidden := query.access.hidden_types):
        return
    statement = query.statement
    words = {TokenType.VAR, TokenType.IDENTIFIER, *grammar(statement.dialect).parser_class.TYPE_TOKENS}
    identifiers = statement.tree.find_all(exp.Identifier)
    others = {node.meta.get("start") for node in identifiers if not node.find_ancestor(exp.DataType)}
    for _, token, after in in_context(statement.tokens):
        word = token.text.lower()
        if after.token_type is TokenType.L_PAREN:
            names_a_type = word in query.rules.type_functions
        else:
            is_other = token.start in others and after.token_type is not TokenType.STRING
            names_a_type = word in hidden and token.token_type in words and not is_other
        if names_a_type:
            reason = f"{shown(word)} is not allowed: it can show the values of a denied column. Remove it."
            raise Refusal("denied_column", reason)


def role_may_read(query: Query) -> None:
    for relation in query.tables.values():
        if relation and not relation.readable:
            raise Refusal("permission", f"The role may not read {shown(relation.label)}. Grant it SELECT.")
