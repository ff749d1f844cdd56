"""Finds a baseline's cases under their new ids.

Where a suite has no ids, a new row renumbers every case below it. A spreadsheet also turns `007` into `7`.
"""

import logging
from dataclasses import replace

from harness.core.errors import HarnessError
from harness.reports.gate.cases import Cases, can_reopen, is_edited
from harness.store.run import Run

MOST_PAIRS = 10**6
"""A case's digest covers its id, so each former id is tried with each case. This many take a few seconds."""


def under_current_ids(old: Cases, new: Cases, candidate: Run) -> Cases:
    """Give the baseline's cases, each under the id that the same question and gold have in the candidate."""
    unchanged = {id for id in old if id in new and not is_edited(old[id], new[id])}
    former = [id for id in old if id not in unchanged and old[id].digest]
    current = {id for id in new if id not in unchanged}
    if not (0 < len(former) * len(current) <= MOST_PAIRS and can_reopen(candidate, new)):
        return old
    from harness.datasets.dataset import case_digest
    from harness.reports.rescoring import dataset_source

    try:
        examples = dataset_source(candidate).read().examples
    except (HarnessError, OSError) as error:
        logging.getLogger(__name__).warning("Cannot look for cases whose id has changed: %s", error)
        return old
    moves = {}
    for example in examples:
        if example.id in current and case_digest(example) == new[example.id].digest:
            for id in former:
                if case_digest(replace(example, question=replace(example.question, id=id))) == old[id].digest:
                    moves[id] = example.id
                    former.remove(id)
                    break
    cases, taken = {}, set(moves.values())
    for id, case in old.items():
        if id in moves:
            cases[moves[id]] = replace(case, digest=new[moves[id]].digest)
        else:
            cases[f"{id} (in the baseline)" if id in taken else id] = case
    return cases
