"""Rewrites a team's LIKE and ILIKE so that lifting keeps their meaning.

A graph's `eq` heeds letter case. Its `contains`, `starts`, `ends` and `matches` ignore it on every engine.
"""

import re

from sqlglot import exp

from harness.core.schema import Dialect
from harness.database.engines.spelling import spelling
from harness.intent.lift import Unliftable

_PLAIN = re.compile(r"(%*)([^%_\\]+)(%*)")


def with_case_kept(node: exp.Expr, dialect: Dialect) -> exp.Expr:
    """Give another form of a LIKE or an ILIKE whose lifted one would treat letter case otherwise."""
    if not isinstance(node, exp.Like | exp.ILike) or not node.expression.is_string:
        return node
    subject, pattern = node.this, node.expression.name
    if pattern.lower() == pattern.upper() or _has_one_case(subject, pattern):
        return node
    plain = _PLAIN.fullmatch(pattern)
    test: exp.Expr
    if isinstance(node, exp.ILike) or spelling(dialect).like_ignores_case:
        if "%" in pattern or not plain:
            return node
        test = exp.Lower(this=subject).eq(exp.Literal.string(pattern.lower()))
    elif plain:
        test = _exact(subject, plain[2], bool(plain[1]), bool(plain[3]))
    else:
        raise Unliftable("a pattern that heeds letter case")
    return exp.not_(test) if node.args.get("negate") else exp.paren(test)


def _has_one_case(subject: exp.Expr, pattern: str) -> bool:
    return isinstance(subject, exp.Lower if pattern.islower() else exp.Upper if pattern.isupper() else ())


def _exact(subject: exp.Expr, text: str, any_before: bool, any_after: bool) -> exp.Expr:
    wanted = exp.Literal.string(text)
    if any_after:
        position = exp.StrPosition(this=subject, substr=wanted)
        return position >= 1 if any_before else position.eq(1)
    if any_before:
        subject = exp.Substring(this=subject, start=exp.Length(this=subject.copy()) - (len(text) - 1))
    return subject.eq(wanted)
