"""Facts that apply to nothing. They change no total, and the staff should know that."""

from collections.abc import Iterator

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.prices import code_keys
from nmtkit.platforms import canvas
from nmtkit.results.text import counted


def unused_facts(facts: Facts) -> Iterator[str]:
    hand_ins = (one for own in facts.hand_ins.values() for one in own)
    lines = ((line, one.code) for one in hand_ins for line in one.result.deductions)
    faults = {key for line, code in lines for key in (line.group, *code_keys(line, code))}
    for decision in facts.prices.decisions:
        if faults.isdisjoint([decision.group, *decision.codes]):
            row = facts.marker_files[decision.marker].rows["", decision.group]
            why = "The grader now names it, or finds none." if decision.codes else "Check its id."
            yield str(row.error(f"no submission has the fault {decision.group}. {why}"))
    questions = {question.id for question in facts.questions}
    for file in facts.marker_files.values():
        if unused := [k for k in file.marks if k[0] not in facts.hand_ins or k[1] not in questions]:
            problem = "its submission or question is gone" if questions else "no question is marked"
            count = counted(len(unused), "row")
            yield str(file.rows[unused[0]].error(f"{problem}, so it is not used ({count} in all)."))
    title = facts.assignment.settings.title
    exports = (one for one in facts.rosters.values() if one.platform == "canvas")
    if any(one.table.columns[5:] and not canvas.statements(one, title) for one in exports):
        yield (
            f"Canvas's export has no assignment called {title!r}, so an import makes a new one. "
            "To use one that exists, set `title` in course.toml to its name."
        )
