"""`nmtkit mark` and `nmtkit similar` for 3,000 students against 300, on made-up records.

Every answer but one has a mark, so the marker's file is as large as it gets. Each program is a
renamed copy of one of the kit's solutions, so hundreds share every passage: the slowest case.

Run it from the checkout: python benchmarks/marking_by_hand.py
"""

import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import VoidRunError, measure

from nmtkit.course import Course
from nmtkit.ledger.marker_files import rubric_cell
from nmtkit.results.tables import read_table
from nmtkit.staff.markpage.app import create_app
from nmtkit.staff.markpage.marker import Marker
from nmtkit.staff.markpage.worklist import Share
from nmtsamples.records import write_records

ASSIGNMENT = Course.builtin().assignment("beam_search")
SIZES = (300, 3_000)
REQUESTS = 10


def command_seconds(*arguments: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    measure([sys.executable, "-m", "nmtkit", *arguments])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def mark_all_but_one(marker: Marker) -> None:
    with marker.own_file() as file:
        for question in marker.facts.questions:
            lines = rubric_cell(question.rubric, [1, 2])
            for _, hand_in, answer in list(marker.worklist.answers[question.id].values())[:-1]:
                cells = {"submission": hand_in.name, "question": question.id, "work": answer.work}
                file.set_row(cells | {"rubric": lines, "comment": "Say why."})


def page_seconds(out: Path) -> dict[str, float]:
    """The server's own time, without a browser."""
    started = time.process_time()
    marker = Marker(out, None, "page", Share())
    client = create_app(marker, "token").test_client()
    seconds = {"mark: start the page": time.process_time() - started}
    answer = next(iter(next(iter(marker.worklist.answers.values())).values()))
    address = f"/question/1/{answer.code}?token=token"
    requests = {
        "mark: next unmarked answer": lambda: client.get(
            "/question/1?token=token", follow_redirects=True
        ),
        "mark: save a mark": lambda: client.post(
            address, json={"version": marker.mark_version(answer), "lines": [1]}
        ),
    }
    for name, request in requests.items():
        times = []
        for _ in range(REQUESTS):
            started = time.process_time()
            if request().status_code != 200:
                raise VoidRunError(f"The page refused: {name}")
            times.append(time.process_time() - started)
        seconds[name] = statistics.median(times)
    return seconds


def all_seconds(out: Path, size: int) -> dict[str, float]:
    write_records(ASSIGNMENT, out, size)
    seconds = {"mark --sheet": command_seconds("mark", out, "--sheet", "--marker", "sheet")}
    (out / "marks/sheet.csv").unlink()
    mark_all_but_one(Marker(out, None, "page", Share()))
    seconds |= page_seconds(out)
    seconds["report, with the marks"] = command_seconds("report", out)
    seconds["similar"] = command_seconds("similar", out)
    if not all(row["written"] for row in read_table(out / "grades.csv", ["written"]).rows):
        raise VoidRunError("Some marks did not reach grades.csv.")
    if len(read_table(out / "similar.csv", ["a"]).rows) < size:
        raise VoidRunError("Some copies were not found.")
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (all_seconds(Path(folder, str(size)), size) for size in SIZES)
    print(f"{'CPU seconds':28}{SIZES[0]:>8,}{SIZES[1]:>8,}   ratio")
    for name in small:
        print(f"{name:28}{small[name]:8.3f}{large[name]:8.3f}{large[name] / small[name]:8.1f}")


if __name__ == "__main__":
    main()
