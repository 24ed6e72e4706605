"""Empty rows in a marker's file, for marking in a spreadsheet."""

from nmtkit.classroom.folder import ResultsFolder
from nmtkit.handmarks.marks import Marks
from nmtkit.handmarks.worklist import Worklist
from nmtkit.intake.cell_contents import PICTURE
from nmtkit.results.text import showable

LONGEST_CELL = 30_000  # Excel cuts a cell at 32,767 characters.


def add_empty_rows(marks: Marks, worklist: Worklist, marker: str) -> int:
    """One for each answer and group that nobody has marked. Returns how many there are."""
    folder, file, count = ResultsFolder(marks.out), marks.file_of(marker), 0
    for question, answers in worklist.answers.items():
        for _, submission, work in answers.values():
            is_marked = any(m.points is not None for m in marks.marks_for((submission, question)))
            if not is_marked and (result := folder.load(submission)):
                text = showable(PICTURE.sub("...", result.answers.get(question, "")), LONGEST_CELL)
                cells = {"submission": submission, "question": question, "work": work}
                file.set_row(cells | {"answer": text})
                count += 1
    for name, group in worklist.groups.items():
        if not marks.decisions_for(name):
            file.set_row({"group": name, "answer": f"{group.line.function}: {group.line.title}"})
            count += 1
    if count:
        file.save()
    return count
