"""`nmtkit similar`, on records made from the kit's own solutions."""

import pytest
from lxml import html

from extraction_support import notebook
from handmarks_support import read_csv, save
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.staff.similarity.fingerprints import fingerprints
from nmtkit.staff.similarity.ranking import ranked_pairs
from nmtkit.staff.similarity.sources import Source, kit_sources
from nmtsamples.disguises import disguised
from reports_support import GREEDY, result

BEAMS = [source.code for source in kit_sources(Course.builtin().assignment("beam_search"))]
REFERENCE = GREEDY.reference.read_text(encoding="utf-8")
SHORT = """
def trim_at_eos(tokens):
    if EOS in tokens:
        return tokens[: tokens.index(EOS) + 1]
    return list(tokens)
"""
UNUSUAL = BEAMS[1].replace("beam_search", "greedy_decode") + '\nNOTE = "<script>x</script>"'


def similarities(programs, ignored=frozenset()):
    pairs = ranked_pairs([Source(*item) for item in programs.items()], [], ignored)
    return {(pair.a.name, pair.b.name): pair.similarity for pair in pairs}


def test_disguised_copies_come_first_and_far_above_independent_work():
    programs = {f"own-{number}": code for number, code in enumerate(BEAMS)}
    programs |= {f"copy-{number}": disguised(code) for number, code in enumerate(BEAMS[:3])}
    found = similarities(programs)
    assert set(list(found)[:3]) == {(f"own-{n}", f"copy-{n}") for n in range(3)}
    assert list(found.values())[2] > 0.9 > 0.4 > list(found.values())[3]


def test_a_short_function_that_everyone_has_ranks_below_half_a_copy():
    half = disguised(BEAMS[1].rpartition("\n\n\n")[0]) + BEAMS[2]
    programs = {f"short-{number}": SHORT for number in range(20)} | {"a": BEAMS[1], "b": half}
    found = similarities(programs)
    assert next(iter(found)) == ("a", "b")
    assert found["short-0", "short-1"] < 0.2


def test_what_the_template_gave_does_not_count():
    programs = {"a": BEAMS[1] + SHORT, "b": BEAMS[1] + BEAMS[2]}
    assert similarities(programs)["a", "b"] > 0.9
    assert similarities(programs, frozenset(fingerprints(BEAMS[1]).places)) == {}


@pytest.mark.parametrize("code", ["", "def f(:", "x = " + "-" * 9_000 + "1", "\0", "x = '\ud800'"])
def test_what_cannot_be_parsed_matches_nothing(code):
    assert similarities({"a": code, "b": code}) == {}


def test_two_attempts_of_one_student_are_not_a_pair():
    attempts = [Source(name, BEAMS[0], student_id="7") for name in ("first", "second")]
    assert ranked_pairs(attempts, [], frozenset()) == []


def test_the_command_finds_classmates_the_reference_and_earlier_terms(tmp_path):
    programs = {"same-1": REFERENCE, "same-2": REFERENCE, "=old": disguised(UNUSUAL)}
    programs |= {"older": BEAMS[2], "own": BEAMS[3], "pdf": ""}
    out = save(tmp_path / "now", *(result(name, code=code) for name, code in programs.items()))
    earlier = save(tmp_path / "spring", result("source", code=BEAMS[2]))
    (tmp_path / "autumn").mkdir()
    (tmp_path / "autumn/source.ipynb").write_bytes(notebook(UNUSUAL))
    records = {path: path.read_bytes() for path in out.glob("*/record.json")}

    assert main(["similar", str(out), "--earlier", str(earlier), str(tmp_path / "autumn")]) == 0

    rows = read_csv(out / "similar.csv")
    assert {(row["a"], row["b"]) for row in rows[:5]} == {
        ("same-1", "same-2"),
        ("same-1", "reference"),
        ("same-2", "reference"),
        ("older", f"{earlier}/source"),
        ("'=old", f"{tmp_path}/autumn/source"),
    }
    assert float(rows[4]["similarity"]) > 0.9 > 0.5 > float(rows[5]["similarity"])
    page = html.parse(out / "similar.html")
    assert all(side.xpath(".//*[@class='same']") for side in page.xpath("//pre"))
    assert not page.xpath("//main//script")
    assert {path: path.read_bytes() for path in records} == records


def test_records_without_code_get_a_message(tmp_path, capsys):
    assert main(["similar", str(save(tmp_path, result()))]) == 2
    assert "Grade the class into it again" in capsys.readouterr().err
