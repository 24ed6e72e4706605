"""How far the marking is, for the terminal."""

from nmtkit.classroom.console import output_console
from nmtkit.results.text import counted, one_line
from nmtkit.staff.markpage.marker import Marker
from nmtkit.staff.terminal import say

MOST_CONFLICTS = 10


def print_progress(marker: Marker) -> None:
    console = output_console()
    marker.marks.refresh()
    for question in marker.marks.questions.values():
        progress = marker.progress(question)
        changed = f" {len(progress.changed):,} changed after marking." if progress.changed else ""
        conflicts = (
            f" {counted(len(progress.conflicts), 'conflict')}:" if progress.conflicts else ""
        )
        say(
            console,
            f"{question.id}: {progress.done:,} of {progress.total:,} marked.{changed}{conflicts}",
        )
        for code in progress.conflicts[:MOST_CONFLICTS]:
            answer = marker.worklist.answers[question.id][code]
            say(
                console,
                f"  {one_line(answer.submission)} ({marker.status(question, answer).marks})",
            )
    groups = {name: marker.marks.group_status(name) for name in marker.worklist.groups}
    if groups:
        priced = sum(status.agreed is not None for status in groups.values())
        say(console, f"Unnamed faults: {priced:,} of {len(groups):,} named and priced.")
    for name, status in groups.items():
        if status.is_conflict:
            say(console, f"  A conflict over {name} ({status})")
    for file in marker.marks.files.values():
        for name in file.decisions:
            if name not in groups:
                unused = file.rows["", name].error(f"no submission has the fault {one_line(name)}.")
                say(console, str(unused), "yellow")
