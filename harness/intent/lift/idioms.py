"""Recognises the ops that SQL can write in several ways, and keeps the way that was used as a template."""

import re
from collections.abc import Callable

from sqlglot import exp

from harness.core.schema import Table
from harness.intent.lift.dates import PERIODS, equal_period, extracted, part_of_date, period_value
from harness.intent.lift.mining import mine
from harness.intent.lift.scope import Lifting, unbracketed
from harness.intent.storage import holds_dates, shape_of, suits
from harness.intent.tree import Term, literal, term
from harness.intent.vocabulary import OPS

Rule = Callable[[Lifting, exp.Expr], Term | None]

_PATTERN = re.compile(r"(%*)([^%]+)(%*)")
_MADE_REAL = re.compile(r"CAST|\d\.0")
_MATCHES = {(True, True): "contains", (False, True): "starts", (True, False): "ends", (False, False): "eq"}


def value(lifter: Lifting, node: exp.Expr) -> Term | None:
    return _first(_VALUE_RULES.get(type(node), ()), lifter, node)


def condition(lifter: Lifting, node: exp.Expr) -> Term | None:
    return _first(_CONDITION_RULES.get(type(node), ()), lifter, node)


def _first(rules: tuple[Rule, ...], lifter: Lifting, node: exp.Expr) -> Term | None:
    return next(filter(None, (rule(lifter, node) for rule in rules)), None)


def _is(node: exp.Expr | None, number: int) -> bool:
    return isinstance(node, exp.Literal) and not node.is_string and node.this in (str(number), f"{number}.0")


def _is_nothing(node: exp.Expr | None) -> bool:
    return node is None or isinstance(node, exp.Null)


def _branches(node: exp.Expr | None) -> tuple[exp.Expr, exp.Expr, exp.Expr | None] | None:
    """Split an IIF, or a CASE with one test, into its condition and its two results."""
    node = node and unbracketed(node)
    if isinstance(node, exp.If):
        return node.this, node.args["true"], node.args.get("false")
    if isinstance(node, exp.Case) and not node.this and len(node.args["ifs"]) == 1:
        return node.args["ifs"][0].this, node.args["ifs"][0].args["true"], node.args.get("default")
    return None


def _is_key(lifter: Lifting, node: exp.Expr) -> bool:
    """Whether it is part of a primary key, so that counting it counts every row."""
    reference = lifter.scope.resolve(unbracketed(node))
    if reference is None or reference.depth or reference.source.optional:
        return False
    return (
        isinstance(reference.source.origin, Table) and reference.name in reference.source.origin.primary_key
    )


def _count(lifter: Lifting, node: exp.Expr) -> Term | None:
    inner = node.this
    if inner is None or isinstance(inner, exp.Star | exp.Literal):
        return term("count", template="COUNT(*)")
    if _is_key(lifter, inner):
        return term("count", template=mine(node, {id(inner): "{key}"}))
    branches = _branches(inner)
    if branches is None or not _is_nothing(branches[2]) or _is_nothing(branches[1]):
        return None
    when, then, _ = branches
    slots, counted = {id(when): "{filter:condition}"}, None
    if isinstance(then, exp.Literal):
        slots[id(then)] = "1"
    elif _is_key(lifter, then):
        slots[id(then)] = "{key}"
    else:
        slots[id(then)], counted = "{of}", lifter.value(then)
    return term("count", counted, lifter.condition(when), template=mine(node, slots))


def _sum(lifter: Lifting, node: exp.Expr) -> Term | None:
    inner = unbracketed(node.this)
    if isinstance(inner, exp.Predicate | exp.Connector | exp.Not):
        return term("count", None, lifter.condition(inner), template=mine(node, {id(inner): "{filter:flag}"}))
    branches = _branches(inner)
    if branches is None or not (_is_nothing(branches[2]) or _is(branches[2], 0)):
        return None
    when, then, _ = branches
    slots = {id(when): "{filter:condition}"}
    if _is(then, 1):
        return term("count", None, lifter.condition(when), template=mine(node, slots))
    slots[id(then)] = "{of:number}"
    return term("sum", lifter.value(then), lifter.condition(when), template=mine(node, slots))


def _filtered(lifter: Lifting, node: exp.Expr) -> Term | None:
    """Lift `aggregate FILTER (WHERE ...)`."""
    lifted, when = lifter.value(node.this), lifter.condition(node.expression.this)
    if "filter" in lifted.children or OPS[lifted.op].kind != "aggregation":
        return None
    if lifted.op in ("count", "sum"):
        call = f"{lifted.op.upper()}({'{of}' if lifted.children else '*'})"
        return term(lifted.op, lifted.all("of"), when, template=call + " FILTER(WHERE {filter:condition})")
    chosen = term("if", when, lifted["of"], template="CASE WHEN {when:condition} THEN {then} END")
    return term(lifted.op, chosen, template=lifted.template)


def _choice(lifter: Lifting, node: exp.Expr) -> Term | None:
    if branches := _branches(node):
        when, then, otherwise = branches
        slots = {id(when): "{when:condition}", id(then): "{then}"}
        if otherwise is None or _is_nothing(otherwise):
            return term("if", lifter.condition(when), lifter.value(then), template=mine(node, slots))
        parts = (lifter.condition(when), lifter.value(then), lifter.value(otherwise))
        return term("if", *parts, template=mine(node, slots | {id(otherwise): "{else}"}))
    # A longer CASE is a chain of choices.
    chain = None if _is_nothing(node.args.get("default")) else lifter.value(node.args["default"])
    for branch in reversed(node.args["ifs"]):
        test = exp.EQ(this=node.this.copy(), expression=branch.this.copy()) if node.this else branch.this
        template = "CASE WHEN {when:condition} THEN {then}" + (" ELSE {else} END" if chain else " END")
        chain = term(
            "if", lifter.condition(test), lifter.value(branch.args["true"]), chain, template=template
        )
    return chain


def _factor(node: exp.Expr, number: int) -> exp.Expr | None:
    """Give `x` if the node is `x * number` or `number * x`."""
    node = unbracketed(node)
    if isinstance(node, exp.Mul):
        if _is(node.expression, number):
            return node.this
        if _is(node.this, number):
            return node.expression
    return None


def _uncast(node: exp.Expr) -> exp.Expr:
    """Strip the casts and the `* 1.0` that only make a number real."""
    node = unbracketed(node)
    if isinstance(node, exp.Cast) and node.to.this in exp.DataType.REAL_TYPES:
        return _uncast(node.this)
    inner = _factor(node, 1)
    return node if inner is None else _uncast(inner)


def _division(lifter: Lifting, node: exp.Expr) -> Term | None:
    """Lift a ratio, percentage or mean, wherever its casts and its `* 100` stand."""
    scaled = _factor(node, 100)
    division = unbracketed(scaled or node)
    if not isinstance(division, exp.Div):
        return None
    if lifter.scope.type(division) != "real":
        return None if scaled else term("quotient", *map(lifter.value, (node.this, node.expression)))
    left, right = _uncast(division.this), _uncast(division.expression)
    part = None if scaled else _factor(left, 100)
    left = _uncast(part) if part else left
    if isinstance(right, exp.Nullif) and _is(right.expression, 0):  # The compiler guards every divisor.
        divisor = lifter.value(_uncast(right.this))
    else:
        divisor = lifter.value(right)
    dividend = lifter.value(left)
    slots = {id(left): "{left:number}", id(right): "{right:number}"}
    template = mine(node, slots)
    # If only an operand's own type made the division exact, its slot must ask for that type.
    if not _MADE_REAL.search(mine(division, slots)):
        template = template.replace("{left:number}", "{left:real}")
    if scaled or part:
        return term("percent", dividend, divisor, template=template)
    if dividend == term("sum", divisor.all("of")) and divisor == term("count", dividend["of"]):
        return term("avg", dividend["of"], template=_as_mean(template))
    return term("ratio", dividend, divisor, template=template)


def _as_mean(ratio: str) -> str:
    total = ratio.replace("{left:real}", "SUM({of:real})").replace("{left:number}", "SUM({of:number})")
    return total.replace("{right:number}", "COUNT({of})")


def _like(lifter: Lifting, node: exp.Expr) -> Term | None:
    pattern = lifter.scope.plain(node.expression)
    found = _PATTERN.fullmatch(pattern.name) if isinstance(pattern, exp.Literal) else None
    if found is None or re.search(r"^_|_$|__", found[2]):
        return None
    if "\\" in found[2] and lifter.scope.spelling.like_escapes_backslash:
        return None
    before, text, after = "%" * bool(found[1]), found[2], "%" * bool(found[3])
    op, subject = _MATCHES[bool(before), bool(after)], lifter.value(node.this)
    if op == "eq":
        return term(op, subject, literal(text), template="{left:text} LIKE '{right}'")
    column = lifter.scope.column(node.this)
    for period, form in PERIODS.items() if column and after and holds_dates(column) else ():
        slot_type = "text" if before else "year_first" if period == "in_year" else "iso_text"
        if column and form.fullmatch(text.removesuffix("-")) and suits(slot_type, shape_of(column)):
            template = f"{{of:{slot_type}}} LIKE '{before}{{is}}%'"
            return term(period, subject, period_value(period, text.removesuffix("-")), template=template)
    return term(op, subject, literal(text), template=f"{{of:text}} LIKE '{before}{{is}}{after}'")


def _escaped_like(lifter: Lifting, node: exp.Expr) -> Term | None:
    """Lift `LIKE '%50!%%' ESCAPE '!'`, where the only live wildcards are at the ends."""
    like, escape = node.this, re.escape(node.expression.name)
    pattern = like.args.get("expression")
    if not (isinstance(like, exp.Like | exp.ILike) and isinstance(pattern, exp.Literal) and escape):
        return None
    found = re.fullmatch(f"(%?)((?:{escape}.|[^%_{escape}])+)(%?)", pattern.name)
    if found is None or not (found[1] or found[3]):
        return None
    text, template = re.sub(f"{escape}(.)", r"\1", found[2]), f"{{of:text}} LIKE '{found[1]}{{is}}{found[3]}'"
    test = term(
        _MATCHES[bool(found[1]), bool(found[3])], lifter.value(like.this), literal(text), template=template
    )
    return term("not", test) if like.args.get("negate") else test


def _found_within(lifter: Lifting, node: exp.Expr) -> Term | None:
    """Lift `INSTR(text, 'word') > 0`."""
    search = unbracketed(node.this)
    if not (isinstance(search, exp.StrPosition) and _is(node.expression, 0)):
        return None
    word = search.args["substr"]
    if not isinstance(word, exp.Literal):
        return None
    template = mine(node, {id(search.this): "{of:text}", id(word): "{is:text}"})
    return term("contains", lifter.value(search.this), literal(word.name), template=template)


_VALUE_RULES: dict[type[exp.Expr], tuple[Rule, ...]] = {
    exp.Count: (_count,),
    exp.Sum: (_sum,),
    exp.Filter: (_filtered,),
    **dict.fromkeys((exp.If, exp.Case), (_choice,)),
    **dict.fromkeys((exp.Div, exp.Mul), (_division,)),
    **dict.fromkeys((exp.TimeToStr, exp.Substring), (part_of_date,)),
    **dict.fromkeys((exp.Extract, exp.Year, exp.Month, exp.Day, exp.Anonymous), (extracted,)),
}
_CONDITION_RULES: dict[type[exp.Expr], tuple[Rule, ...]] = {
    exp.EQ: (equal_period,),
    exp.Escape: (_escaped_like,),
    exp.GT: (_found_within,),
    **dict.fromkeys((exp.Like, exp.ILike), (_like,)),
}
