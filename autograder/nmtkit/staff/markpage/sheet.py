"""Empty rows in a marker's file, for marking in a spreadsheet."""

from nmtkit.intake.cell_contents import PICTURE
from nmtkit.results.text import showable
from nmtkit.staff.markpage.marker import Marker

LONGEST_CELL = 30_000  # Excel cuts a cell at 32,767 characters.
_EMPTY = {"points": "", "rubric": "", "comment": ""}


def add_empty_rows(marker: Marker) -> int:
    """One for each answer and fault that needs a person. Returns how many there are.

    A row of the marker's own that was for another answer is emptied. Its mark stays in `was`.
    """
    count = 0
    with marker.own_file() as file:
        for question in marker.facts.questions:
            for code in marker.progress(question).to_do:
                _, hand_in, answer = marker.worklist.answers[question.id][code]
                text = PICTURE.sub("...", hand_in.whole_result().answers.get(question.id, ""))
                cells = {"submission": hand_in.name, "question": question.id, "work": answer.work}
                old = file.marks.get((hand_in.name, question.id))
                if old and marker.facts.marks.today(old, question, answer.work).change == "answer":
                    cells |= _EMPTY | {"was": " ".join(old.row[name] for name in _EMPTY)}
                file.set_row(cells | {"answer": showable(text, LONGEST_CELL)})
                count += 1
        for name, group in marker.worklist.groups.items():
            if not marker.group_status(name).entries:
                file.set_row(
                    {"group": name, "answer": f"{group.line.function}: {group.line.title}"}
                )
                count += 1
    return count
