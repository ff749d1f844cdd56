"""The doubts that the words and the schema can raise, in the order in which they are tried."""

from harness.distilled.checking.doubts import literals, rows, sources, times
from harness.distilled.checking.draft import Draft

_CHECKS = (
    sources.other_person,
    times.undated_state,
    sources.loose_name,
    sources.rolled_up,
    sources.other_place,
    sources.other_owner,
    rows.old_versions,
    sources.other_route,
    rows.other_count,
    rows.only_some_rows,
    rows.unasked_sum,
    literals.other_cell,
    literals.other_bound,
    times.other_time,
    times.other_order,
    times.size_of_a_date,
    literals.blank_text,
)


def doubt(draft: Draft) -> str | None:
    """The first reason not to trust a draft that breaks no rule, as a sentence for the user."""
    return next((said for check in _CHECKS for part in draft.parts for said in check(draft, part)), None)
