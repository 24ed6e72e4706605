"""`nmtkit similar`, on records made from the kit's own solutions."""

import pytest
from lxml import html

from extraction_support import notebook
from marks_support import read_csv, save
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.results.result import Identity
from nmtkit.staff.similarity.fingerprints import fingerprints
from nmtkit.staff.similarity.output import what_is_usual
from nmtkit.staff.similarity.ranking import ranked_pairs
from nmtkit.staff.similarity.shading import shared_lines
from nmtkit.staff.similarity.sources import Compared, kit_sources
from nmtsamples.disguises import disguised
from reports_support import GOES_ON, GREEDY, mistaken, result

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
    pairs = ranked_pairs([Compared(*item) for item in programs.items()], [], ignored)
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


def test_a_copy_has_1_at_any_length_and_a_scrap_is_not_like_all_that_holds_it():
    programs = {"short": SHORT, "copy": disguised(SHORT), "long": SHORT + BEAMS[1]}
    pairs = ranked_pairs([Compared(*item) for item in programs.items()], [], frozenset())
    found = {(pair.a.name, pair.b.name): (pair.similarity, pair.may_be_chance) for pair in pairs}
    assert found["short", "copy"] == (1, True)
    assert found["short", "long"][0] < 0.5


@pytest.mark.parametrize(
    ("programs", "words"),
    [([SHORT] * 20, "are short"), ([REFERENCE] * 20, "one source"), ([BEAMS[1]] * 2, "too few")],
)
def test_only_long_programs_suggest_one_source(programs, words):
    sources = [Compared(str(number), code) for number, code in enumerate(programs)]
    assert words in what_is_usual(ranked_pairs(sources, [], frozenset()))


@pytest.mark.parametrize(
    "changed",
    ["mode = pick('max', low)", "mode = pick('sum', EOS)", "mode = pick('sum', mode)", "low += 1"],
)
def test_only_lines_that_the_other_has_are_shaded(changed):
    lines = [
        "def f(tokens, low):",
        "    kept = [token for token in tokens if token > low]",
        "    mode = pick('sum', low)",
        "    return sorted(kept, key=lambda token: -token)[: len(kept) // 2]",
    ]
    other = "\n".join([*lines[:2], f"    {changed}", lines[3]]).replace("kept", "mine")
    assert shared_lines("\n".join(lines), other, frozenset()) == ({2, 4}, {2, 4})


def test_a_line_is_shaded_once_for_each_time_that_the_other_has_it():
    line = "total = sum(len(row) for row in rows)\n"
    wrapped = "total = sum(\n    len(row) for row in rows\n)"
    assert shared_lines(line * 3, wrapped, frozenset()) == ({1}, {1, 2, 3})


def test_a_pair_shows_the_mistakes_that_both_have(tmp_path):
    records = [mistaken(name, code=UNUSUAL) for name in "ab"] + [result("c", code=UNUSUAL)]
    assert main(["similar", str(save(tmp_path, *records))]) == 0
    rows = {row["a"] + row["b"]: row for row in read_csv(tmp_path / "similar.csv")}
    assert (rows["ab"]["shared_mistakes"], rows["ac"]["shared_mistakes"]) == (GOES_ON.name, "")
    [shared] = html.parse(tmp_path / "similar.html").xpath("//*[@class='finding']")
    assert f"{GOES_ON.name} 2 of 3 submissions" in shared.text_content()


def test_what_the_template_gave_does_not_count():
    programs = {"a": BEAMS[1] + SHORT, "b": BEAMS[1] + BEAMS[2]}
    assert similarities(programs)["a", "b"] > 0.9
    assert similarities(programs, frozenset(fingerprints(BEAMS[1]).places)) == {}


@pytest.mark.parametrize("code", ["", "def f(:", "x = " + "-" * 9_000 + "1", "\0", "x = '\ud800'"])
def test_what_cannot_be_parsed_matches_nothing(code):
    assert similarities({"a": code, "b": code}) == {}


def test_two_attempts_of_one_student_are_not_a_pair():
    attempts = [
        Compared(name, BEAMS[0], owners=frozenset(["7", name])) for name in ("first", "second")
    ]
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
    assert all(side.xpath(".//*[@class='marked']") for side in page.xpath("//pre")[:8])
    assert not page.xpath("//main//script")
    assert {path: path.read_bytes() for path in records} == records


def test_the_page_has_the_rosters_names_and_says_when_it_is_out_of_date(tmp_path):
    def records(code):
        return (result(n, code=code, identity=Identity(student_id=n)) for n in ("71", "72"))

    def link():
        return html.parse(out / "report.html").getroot().get_element_by_id("similar").text

    out, roster = save(tmp_path / "out", *records(UNUSUAL)), tmp_path / "roster.csv"
    roster.write_text("name,student_id,email\nFirst Sample,71,\nSecond Sample,72,\n")
    assert main(["report", str(out), "--roster", str(roster)]) == 0
    assert link() is None
    assert main(["similar", str(out)]) == 0
    page = html.parse(out / "similar.html")
    assert page.xpath("//h3/a/text()")[:2] == ["First Sample (71)", "Second Sample (72)"]
    assert page.xpath("//nav/a/@href") == ["report.html"]

    for code, is_stale in ((UNUSUAL, False), (BEAMS[2], True)):
        assert main(["report", str(save(out, *records(code)))]) == 0
        assert bool(html.parse(out / "similar.html").xpath("//*[@id='stale']")) == is_stale
        assert ("warning" in read_csv(out / "similar.csv")[0]) == is_stale
        assert link() == "Similar code" + " (out of date)" * is_stale
    assert main(["similar", str(out)]) == 0
    assert link() == "Similar code"


def test_records_without_code_get_a_message(tmp_path, capsys):
    assert main(["similar", str(save(tmp_path, result()))]) == 2
    assert "Grade the class into it again" in capsys.readouterr().err
