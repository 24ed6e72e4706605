"""Results folders of earlier releases open whole."""

from pathlib import Path

import pytest

from ledger_support import command, rows, save
from released_support import scores, unpack_release


@pytest.fixture
def term(tmp_path, monkeypatch):
    unpack_release("0.2.0", tmp_path)
    monkeypatch.chdir(unpack_release("0.2.0-term", tmp_path) / "course")
    return "results/greedy"


def test_marks_prices_adjustments_and_times_keep_their_totals(term):
    before = rows("score", "total", folder=term)
    for _ in range(2):
        assert "Final totals: 4 of 5" in command("report", term).text
        after = rows("score", "total", folder=term)
        assert after | {"again_104": ""} == before | {"again_104": ""}
    assert before["late_103"] == ("100", "84.8")
    assert "answer has changed" in rows("needs_a_person", folder=term)["again_104"][0]
    assert "of 2 hand-ins" in rows("remarks", folder=term)["again_104"][0]


def test_its_first_opening_lists_the_totals_that_change(term):
    save(f"{term}/adjustments.csv", Path(term, "adjustments.csv").read_text(), "late_103,2")
    assert "late_103 (84.8 to 86.8)" in command("report", term).text


def test_what_it_exported_is_not_taken_for_a_persons_grade(term):
    header = "Student,ID,SIS User ID,SIS Login ID,Section,Greedy decoding (1)"
    lines = [f"Sample,10{n},s{n},,A,{grade}" for n, grade in enumerate([108, 94, 50, 106, ""], 1)]
    save(f"{term}/adjustments.csv", "submission,points", "priced_102,1")
    command("report", term, "--roster", save("canvas.csv", header, *lines))

    holds = rows("needs_a_person", folder=term)
    assert ["did not write" in holds[name][0] for name in ("priced_102", "late_103")] == [0, 1]


def test_points_that_changed_before_it_was_opened_hold_its_totals(term):
    path = Path("assignments/course.toml")
    path.write_text(path.read_text().replace("15, greedy_decode = 85", "25, greedy_decode = 75"))
    assert "points or seed have changed (4)" in command("report", term).text


def test_a_folder_of_the_first_release_keeps_every_score(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack_release("0.1.0", tmp_path) / "course")
    folder = tmp_path / "results/bleu"
    before = scores(folder)
    assert "nmtkit upgrade" in command("report", folder).text
    assert command("upgrade").status == 0

    assert command("report", folder).status == 0
    assert scores(folder) == before
