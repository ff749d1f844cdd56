"""The guard's rule on functions and operators."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.tokens import TokenType

from harness.database.guard.parsing import in_context
from harness.database.guard.query import Query
from harness.database.guard.refusal import Refusal, shown
from harness.database.guard.scope import STAR


def functions_only_compute(query: Query) -> None:
    """Refuse any function that neither the catalog shows to be safe nor the policy trusts."""
    access = query.access
    for name in _table_functions(query):
        if not access.trusts(name, in_from=True):
            raise _unsafe(name)
    for name in _from_other_schemas(query):
        if not access.trusts(name):
            raise _unsafe(name)
    for name in (*_called(query), *_called_as_a_field(query)):
        if not access.catalog.functions.get(name, (True,))[0] and not access.trusts(name):
            raise _unsafe(name)
    for call in query.names.calls:
        name = call.name.lower()
        if not (
            name in access.catalog.functions or name in query.rules.keyword_functions or access.trusts(name)
        ):
            reason = f"{query.statement.engine.title} has no function {shown(call.name)}. Use one of its own."
            raise Refusal("unknown_function", reason)


def _unsafe(name: str) -> Refusal:
    return Refusal(
        "unsafe_function",
        f"The function {shown(name)} is not allowed: it may reach files, settings or other sessions. "
        "Use only built-in functions that compute a value.",
    )


def _table_functions(query: Query) -> Iterator[str]:
    """Yield the functions in FROM that are not among the engine's safe ones."""
    allowed = query.rules.table_functions
    for node in query.names.table_functions:
        name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
        is_call = isinstance(node, (exp.Func, exp.Dot))
        if not isinstance(node, exp.Unnest) and not (is_call and (allowed is None or name in allowed)):
            yield name


def _from_other_schemas(query: Query) -> Iterator[str]:
    if (builtin := query.rules.builtin_schemas) is None:
        return
    tokens = query.statement.tokens
    for namespace, dot, word, bracket in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        is_call = dot.token_type is TokenType.DOT and bracket.token_type is TokenType.L_PAREN
        if is_call and query.statement.written(namespace).lower() not in builtin:
            yield word.text.lower()


def _called(query: Query) -> Iterator[str]:
    """Yield the calls and unusual operators among the tokens, since sqlglot has syntax for some names."""
    for _, token, after in in_context(query.statement.tokens):
        is_call = after.token_type is TokenType.L_PAREN and token.start not in query.names.alias_places
        if is_call and (token.token_type is TokenType.IDENTIFIER or token.text.isidentifier()):
            yield token.text.lower()
        elif token.token_type is TokenType.DASH and token.text != "-":
            yield token.text


def _called_as_a_field(query: Query) -> Iterator[str]:
    if not query.rules.field_calls:
        return
    yield from map(str.lower, query.names.fields)
    for name, _, scope in query.names.columns:
        if len(name) > 1 and name[-1] != STAR:
            owners = [source for source in scope.visible() if source.alias == name[-2]]
            if not owners or any(name[-1] not in (*owner.columns, *owner.hidden) for owner in owners):
                yield name[-1].lower()
