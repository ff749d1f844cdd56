"""Lift expressions and conditions. Those that can be written in several ways are in `idioms`."""

import math
from functools import reduce

from sqlglot import exp

from harness.intent.errors import Unliftable
from harness.intent.lift import idioms
from harness.intent.lift.scope import Scope
from harness.intent.names import column_of
from harness.intent.storage import NUMBERS, as_number, named_type, type_of
from harness.intent.tree import Term, literal, named, term
from harness.intent.vocabulary import OPS

_PAIR = ("this", "expression")
_WITHIN_A_DAY = ("hour", "minute", "second")
_CALLS: dict[type[exp.Expr], tuple[str, tuple[str, ...]]] = {
    exp.Add: ("add", _PAIR),
    exp.Sub: ("subtract", _PAIR),
    exp.Mul: ("multiply", _PAIR),
    exp.IntDiv: ("quotient", _PAIR),
    exp.Mod: ("remainder", _PAIR),
    exp.DPipe: ("concat", _PAIR),
    exp.Nullif: ("null_if", _PAIR),
    exp.Trim: ("trim", _PAIR),
    exp.StrPosition: ("position", ("this", "substr")),
    exp.Round: ("round", ("this", "decimals")),
    exp.Substring: ("substring", ("this", "start", "length")),
    exp.Replace: ("replace", ("this", "expression", "replacement")),
    exp.Abs: ("abs", ("this",)),
    exp.Length: ("length", ("this",)),
    exp.Lower: ("lower", ("this",)),
    exp.Upper: ("upper", ("this",)),
    exp.Date: ("date", ("this",)),
    exp.CurrentTimestamp: ("now", ()),
}
_CHAINS = {exp.Coalesce: "coalesce", exp.Greatest: "greatest", exp.Least: "least", exp.Concat: "concat"}
_AGGREGATES = {
    exp.Count: "count",
    exp.Sum: "sum",
    exp.Avg: "avg",
    exp.Min: "min",
    exp.Max: "max",
    exp.GroupConcat: "list",
}
_WINDOWS = {
    exp.Rank: "rank",
    exp.DenseRank: "dense_rank",
    exp.RowNumber: "row_number",
    exp.Lag: "previous",
    exp.Lead: "next",
}
_COMPARISONS = {"eq": "eq", "neq": "ne", "gt": "gt", "gte": "ge", "lt": "lt", "lte": "le"}
_MIRRORED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge"}
_NEGATED = {"is_null": "not_null", "not_null": "is_null"}
_DATE_CALLS = {"date": "date", "datetime": "timestamp", "time": "time", "julianday": "day_number"}
_CASTS = {"text": "to_text", "integer": "to_integer", "real": "to_real", "decimal": "to_real"}
DATE_PARTS = ("year", "month", "day")


def operands(node: exp.Expr, connective: type[exp.Expr]) -> list[exp.Expr]:
    """Give the parts of a chain of ANDs or of ORs, however it is bracketed."""
    found, stack = [], [node]
    while stack:
        part = stack.pop()
        if isinstance(part, exp.Paren):
            stack.append(part.this)
        elif isinstance(part, connective):
            stack += [part.expression, part.this]
        else:
            found.append(part)
    return found


class Lifter:
    """Lifts the expressions of one SELECT."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def value(self, node: exp.Expr) -> Term:
        node = self.scope.plain(node)
        return self._leaf(node) or idioms.value(self, node) or self._call(node)

    def condition(self, node: exp.Expr) -> Term:
        node = self.scope.plain(node)
        inner = self.scope.plain(node.this) if isinstance(node, exp.Not) else node
        if isinstance(inner, exp.Is | exp.NullSafeEQ | exp.NullSafeNEQ):
            turns = (inner is not node, bool(inner.args.get("negate")), isinstance(inner, exp.NullSafeNEQ))
            test = self._identity(inner, negated=sum(turns) % 2 == 1)
            is_safe = test.op in _NEGATED or not node.find_ancestor(exp.Not)
            return test if is_safe else self.compared("eq", _flag(test), literal(1))
        lifted = idioms.condition(self, node) or self._predicate(node)
        return _negated(lifted) if node.args.get("negate") else lifted

    def ordering(self, node: exp.Expr, key: Term | None = None) -> Term:
        return term("desc" if node.args.get("desc") else "asc", key or self.value(node.this))

    def query(self, node: exp.Expr) -> Term:
        return self.scope.lift_query(node, self.scope).term

    def _leaf(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Star() if not any(node.args.values()):
                return term("all")
            case exp.Column() if node.is_star:
                instance = self.scope.instance(self.scope.source(node.table))
                if not instance.table or instance.copy:
                    raise Unliftable("`*` of a subquery or of a table's second copy")
                return term("all", named("table", instance.table))
            case exp.Column():
                reference = self.scope.resolve(node)
                if reference is None:
                    raise Unliftable(f"the schema has no column {node.sql()}")
                return self.scope.term(reference)
            case exp.Literal():
                return literal(node.this if node.is_string else _number(node.this))
            case exp.Null():
                return term("null")
            case exp.Boolean():
                return term("true" if node.this else "false")
            case exp.Subquery() | exp.Select():
                return self.query(node)
        return None

    def _call(self, node: exp.Expr) -> Term:
        kind = type(node)
        if isinstance(node.args.get("expression"), exp.Interval) and kind in (exp.Add, exp.Sub):
            amount = f"{node.expression.name} {node.expression.text('unit')}".strip().lower()
            if kind is exp.Sub and len(amount.split()) > 2:
                raise Unliftable("an interval of several units")
            return term("shift", self.value(node.this), literal(("-" if kind is exp.Sub else "+") + amount))
        if kind in _CALLS and not (node.args.get("position") or node.args.get("zone")):
            op, keys = _CALLS[kind]
            if kind is exp.Date and not node.this:
                return term("date", term("now"))
            return term(op, *(self.value(node.args[key]) if node.args.get(key) else None for key in keys))
        if kind in _CHAINS:
            parts = [self.value(part) for part in (node.this, *node.expressions) if part]
            return reduce(lambda left, right: term(_CHAINS[kind], left, right), parts)
        if kind in _AGGREGATES:
            return self._aggregate(_AGGREGATES[kind], node)
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return _flag(self.condition(node))
        return self._special(node)

    def _special(self, node: exp.Expr) -> Term:
        match node:
            case exp.Neg():
                inner = self.value(node.this)
                if inner.op == "literal" and isinstance(inner.value, int | float):
                    return literal(-inner.value)
                return term("subtract", literal(0), inner)
            case exp.Cast():
                return self._cast(node)
            case exp.Window():
                return self._window(node)
            case exp.TsOrDsToTimestamp() | exp.TsOrDsToDate():
                return self.value(node.this)
            case exp.AtTimeZone() if isinstance(node.this, exp.CurrentTimestamp):
                return term("now")
            case exp.CurrentDate():
                return term("date", term("now"))
            case exp.TimeToStr() if node.text("format") == "%J" and isinstance(node.parent, exp.Sub):
                return term("day_number", self.value(node.this))
            case exp.TimeToStr():
                return term("format_date", self.value(node.this), self.value(node.args["format"]))
            case exp.TimestampTrunc() | exp.DateTrunc() if node.text("unit").lower() not in _WITHIN_A_DAY:
                return term("start_of", self.value(node.this), literal(node.text("unit").lower()))
            case exp.DateDiff() if node.text("unit").lower() == "day":
                days = (term("day_number", term("date", self.value(node.args[key]))) for key in _PAIR)
                return term("subtract", *days)
            case exp.Anonymous() if node.name.lower() in _DATE_CALLS:
                return self._date_call(_DATE_CALLS[node.name.lower()], node.expressions)
            case exp.Anonymous() if node.name.lower() == "total" and len(node.expressions) == 1:
                return term("to_real", term("sum", self.value(node.expressions[0])))
        raise Unliftable(f"no op stands for {node.name if isinstance(node, exp.Anonymous) else node.key}")

    def _aggregate(self, op: str, node: exp.Expr) -> Term:
        inner, separator = node.this, node.args.get("separator")
        if node.expressions or (separator and separator.name != ",") or inner is None:
            raise Unliftable(f"{op} with these arguments")
        if isinstance(inner, exp.Distinct):
            if len(inner.expressions) != 1:
                raise Unliftable(f"{op} of several distinct columns")
            op, inner = op if op in ("min", "max") else f"{op}_distinct", inner.expressions[0]
        return term(op, self.value(inner), template="AVG({of:number})" if op == "avg" else "")

    def _cast(self, node: exp.Cast) -> Term:
        inner, target = self.value(node.this), node.to.this
        if isinstance(target, str):  # PostgreSQL's `regclass` and its kin.
            raise Unliftable(f"no op stands for a cast to {target}")
        if target in exp.DataType.TEMPORAL_TYPES:
            if inner.op == "literal":
                return inner
            if self.scope.spelling.dynamic_types:  # It has no such type, and reads the leading number.
                return term("to_integer", inner)
            return term({"DATE": "date", "TIME": "time"}.get(target.name, "timestamp"), inner)
        op = _CASTS.get(named_type(target.name))
        if op is None:
            raise Unliftable(f"no op stands for a cast to {target.name}")
        return inner if inner.op == op else term(op, inner)

    def _date_call(self, op: str, arguments: list[exp.Expr]) -> Term:
        moment = self.value(arguments[0]) if arguments else literal("now")
        moment = term("now") if moment == literal("now") else moment
        for modifier in (argument.name.lower() for argument in arguments[1:]):
            if modifier.startswith("start of "):
                moment = term("start_of", moment, literal(modifier.removeprefix("start of ")))
            elif modifier != "localtime":
                moment = term("shift", moment, literal(modifier))
        return term(op, moment)

    def _window(self, node: exp.Window) -> Term:
        call, order = node.this, node.args.get("order")
        if node.args.get("spec") or node.alias or call.args.get("offset") or call.args.get("default"):
            raise Unliftable("a window with a name, a frame or an offset")
        op = _WINDOWS.get(type(call), "over")
        subject = [self.value(call if op == "over" else call.this)] if OPS[op].role("of") else []
        groups = [self.value(part) for part in node.args.get("partition_by") or ()]
        return term(op, *subject, groups, [self.ordering(key) for key in order.expressions] if order else [])

    def _predicate(self, node: exp.Expr) -> Term:
        match node:
            case exp.And() | exp.Or():
                return term(node.key, [self.condition(part) for part in operands(node, type(node))])
            case exp.Not():
                return _negated(self.condition(node.this))
            case exp.Like() | exp.ILike():
                return term("matches", self.value(node.this), self.value(node.expression))
            case exp.Between():
                subject = self.value(node.this)
                bounds = (self._as_number(self.value(node.args[key]), subject) for key in ("low", "high"))
                return term("between", subject, *bounds, template="{of} BETWEEN {low} AND {high}")
            case exp.In() if node.args.get("query"):
                parts = (self.value(node.this), self.query(node.args["query"]))
                return term("within", *parts, template="{of} IN ({query:query})")
            case exp.In():
                subject = self.value(node.this)
                options = [self._as_number(self.value(option), subject) for option in node.expressions]
                return term("one_of", subject, options, template="{of} IN ({option})")
            case exp.Exists():
                return term("exists", self.query(node.this))
        if node.key in _COMPARISONS:
            return self.compared(_COMPARISONS[node.key], self.value(node.this), self.value(node.expression))
        if isinstance(node, exp.Predicate | exp.Connector):
            raise Unliftable(f"no op stands for {node.key}")
        if self.scope.spelling.numbers_are_conditions:
            return self.compared("ne", self.value(node), literal(0))
        return self.compared("eq", self.value(node), term("true"))

    def _identity(self, node: exp.Expr, negated: bool) -> Term:
        """Lift `IS` and `IS DISTINCT FROM`. Being never NULL, negated they keep rows that `NOT` drops."""
        left, right = self.value(node.this), self.value(node.expression)
        left, right = (right, left) if left.op in ("null", "literal") else (left, right)
        if right.op == "null":
            return term("not_null" if negated else "is_null", left)
        if isinstance(node, exp.Is) and right.op in ("true", "false"):
            test = self.condition(node.this)
            test = test if right.op == "true" else _negated(test)
            return self.compared("eq", _flag(test), literal(0)) if negated else test
        if right.op not in ("literal", "true", "false"):
            raise Unliftable("a comparison of two values in which NULL equals NULL")
        if not negated:
            return self.compared("eq", left, right)
        return term("or", [self.compared("ne", left, right), term("is_null", left.copy())])

    def compared(self, op: str, left: Term, right: Term) -> Term:
        if left.op == "literal" and right.op != "literal":
            op, left, right = _MIRRORED.get(op, op), right, left
        return term(op, left, self._as_number(right, left), template="{left} = {right}" if op == "eq" else "")

    def _as_number(self, item: Term, subject: Term) -> Term:
        """Read `'5'` as 5 if the compiler can tell, from the other side, which of the two to write."""
        if item.op != "literal" or not isinstance(item.value, str):
            return item
        column = column_of(subject, self.scope.schema)
        if subject.op in DATE_PARTS:
            number = as_number(item.value.lstrip("0"))
        elif column and type_of(column.type, self.scope.schema.dialect) in ("text", *NUMBERS):
            number = as_number(item.value)
        else:
            return item
        return item if number is None else literal(number)


def _number(text: str) -> int | float:
    number = int(text) if text.isdigit() and len(text) < 19 else float(text)
    if not math.isfinite(number):
        raise Unliftable(f"the number {text[:20]} is too large")
    return number


def _flag(test: Term) -> Term:
    template = "CASE WHEN {when:condition} THEN {then} ELSE {else} END"
    return term("if", test, literal(1), literal(0), template=template)


def _negated(item: Term) -> Term:
    if item.op == "within":
        return term("absent", item["of"], item["query"], template="{of} NOT IN ({query:query})")
    if item.op in _NEGATED:
        return term(_NEGATED[item.op], item["of"])
    return term("not", item)
