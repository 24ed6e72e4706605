import csv
import io

from nmtkit.results.result import Identity
from nmtkit.staff import spreadsheets
from nmtkit.staff.views import update_views
from reports_support import (
    PROVENANCE,
    fault,
    hostile,
    mistaken,
    replace,
    result,
    summary,
    unreadable,
)


def read(text):
    return list(csv.DictReader(io.StringIO(text.encode().decode("utf-8"), newline="")))


def grades_csv(class_):
    return spreadsheets.grades_csv(class_.facts, class_.rows)


def canvas_csv(class_):
    update_views(class_.facts.folder.path, class_.assignment)
    return (class_.facts.folder.path / "canvas.csv").read_text(encoding="utf-8")


def on_canvas(number, late=False):
    return Identity(f"user{number}", "canvas", str(number), late=late)


def test_a_spreadsheet_and_a_plain_reader_both_get_accents_and_the_promised_columns():
    text = grades_csv(summary(mistaken('año, "nuevo"', identity=on_canvas(7, late=True))))
    (row,) = read(text)
    assert text.encode().startswith(b"\xef\xbb\xbf")
    assert row["submission"] == 'año, "nuevo"'
    assert (row["score"], row["max_score"], row["status"]) == ("57.5", "100", "graded")
    assert (row["trim_at_eos"], row["greedy_decode"]) == ("15", "42.5")
    assert (row["student"], row["platform_id"], row["late"]) == ("user7", "7", "yes")
    assert row["reason"] == "greedy_decode: Ended rows go on growing."


def test_a_fault_is_blank_and_an_unreadable_file_is_zero():
    rows = read(grades_csv(summary(fault(), unreadable())))
    assert [(row["score"], row["greedy_decode"], row["status"]) for row in rows] == [
        ("", "", "grader_fault"),
        ("0", "0", "unreadable"),
    ]
    assert rows[1]["reason"] == "It is a PDF."


def test_no_cell_is_a_formula():
    spaced = unreadable("spaced", identity=Identity(" \t\n=1+1"))
    both = summary(replace(hostile(), answers={}), spaced)
    for text in (grades_csv(both), canvas_csv(both)):
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
        assert any(cell.startswith("'=SUM(A1) <script>") for cell in cells)


def test_canvas_gets_only_scores_that_are_final():
    old_seed = replace(PROVENANCE, kit_version="0.2.0")
    class_ = summary(
        mistaken(identity=on_canvas(1)),
        unreadable(identity=on_canvas(2)),
        fault(identity=on_canvas(3)),
        result("outdated", identity=on_canvas(4), provenance=old_seed),
        result("moodle", identity=Identity("Participant", "moodle", "6")),
        result("no_id"),
    )
    assert canvas_csv(class_).splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Greedy decoding",
        "Points Possible,,,,,108",
        "user1,1,,,,57.5",
    ]
