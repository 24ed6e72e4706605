"""However a class is laid out, each file with work is graded, or is listed with the reason."""

import errno
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from intake_support import (
    BLANK,
    GREEDY,
    OTHER_ASSIGNMENT,
    PDF,
    code,
    found,
    mark_of,
    marks,
    work,
    write,
    zipped,
)
from nmtcourse.errors import InputError
from nmtkit.intake import Known, Layout, NotReadableHere, find_class, passed_over_in, read_work

EXPORT = {"__zip_filename__": "", ".OTTER_LOG": ""}


def find(tmp_path, files, layout=None):
    return find_class([write(tmp_path / "class", files)], tmp_path / "s", GREEDY, Known(layout))


def by_name(result):
    return {submission.name: submission for submission in result.submissions}


def doubted(result):
    return {one.name for one in result.submissions if one.identity.doubts}


def section(*names):
    return {f"{name}.ipynb": work(name) for name in names}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize(
    "files",
    [
        under("one", section("a", "b")) | under("two", section("c", "d")),
        {"one.zip": zipped(section("a", "b")), "two.zip": zipped(under("two", section("c", "d")))},
        {f"{part}/{name}/hw.ipynb": work(name) for part, name in zip("1122", "abcd", strict=True)},
        section("a", "b") | under("late", section("c", "d")),
        section("a", "b", "c", "d") | EXPORT,
        {f"{name}/03_greedy.ipynb": work(name) for name in "abcd"} | under("a", EXPORT),
        {"outer.zip": zipped({"inner.zip": zipped(section("a", "b", "c", "d") | EXPORT)})},
    ],
)
def test_every_student_of_a_nested_class_gets_a_row(tmp_path, files):
    assert marks(by_name(find(tmp_path, files))) == {name: name for name in "abcd"}


@pytest.mark.parametrize("layout", [None, *Layout])
def test_different_lms_ids_are_never_one_submission(tmp_path, layout):
    download = {"a_101_9001_hw.ipynb": work(1), "late/b_LATE_102_9002_hw.ipynb": work(2)}
    files = {"outer.zip": zipped({"submissions.zip": zipped(download), "notes.pdf": PDF})}
    result = find(tmp_path, files, layout)

    assert marks(by_name(result)) == {"a_101": 1, "b_102": 2, "notes": None}
    assert not doubted(result)


def test_a_layout_that_reads_two_ways_is_flagged_until_the_option_settles_it(tmp_path):
    files = under("x", section("a", "b")) | under("y", section("c", "d"))
    guessed = find(tmp_path, files)
    assert doubted(guessed) == set("abcd")
    assert "--layout" in guessed.submissions[0].identity.doubts[0]

    for layout, names in {"sections": "a b c d", "class": "x y", "student": "class"}.items():
        settled = find(tmp_path, files, Layout(layout))
        assert (list(by_name(settled)), doubted(settled)) == (names.split(), set())


@pytest.mark.parametrize(
    ("names", "is_doubted"),
    [
        ("hw.ipynb, hw_old.ipynb, old/hw.ipynb, hw.py", False),
        ("03_greedy.ipynb, 03_greedy (1).ipynb, 03_greedy_final.ipynb, Untitled2.ipynb", False),
        ("Copy of 03_greedy.ipynb, b.ipynb", False),
        ("hw.ipynb, draft.ipynb", True),
        ("hw.ipynb, hw_fixed.ipynb", True),
    ],
)
def test_a_student_with_versions_of_one_file_has_one_row(tmp_path, names, is_doubted):
    files = {f"b/{name}": work(name) for name in names.split(", ")}
    result = find(tmp_path, files | section("a"))

    assert (list(by_name(result)), doubted(result)) == (["a", "b"], {"b"} if is_doubted else set())


def test_among_students_folders_unrelated_files_are_one_student_and_folders_are_not(tmp_path):
    files = {f"{name}/hw.ipynb": work(name) for name in ("a", "b", "c", "late/d", "late/e")}
    result = find(tmp_path, files | under("f", section("solution", "trials")))

    assert (sorted(by_name(result)), doubted(result)) == (list("abcdef"), set("def"))


def test_a_folder_of_more_than_four_works_is_a_section_for_sure(tmp_path):
    result = find(tmp_path, under("one", section(*"abcde")) | under("two", section(*"fghij")))

    assert (sorted(by_name(result)), doubted(result)) == (list("abcdefghij"), set())


def exported(mark):
    return zipped({"03_greedy.ipynb": work(mark)} | EXPORT)


@pytest.mark.parametrize(
    ("files", "names", "is_doubted"),
    [
        (section("03_greedy") | EXPORT | {"03_greedy.pdf": PDF}, "upload", False),
        (section("03_greedy") | {"essay.pdf": PDF, "data/": b""}, "upload", False),
        (section("03_greedy", "03_greedy (1)", "draft"), "upload", False),
        (section("hw") | {"03_greedy.ipynb": BLANK, "hw.pdf": PDF}, "upload", False),
        (section("hw") | {"01_padding.ipynb": OTHER_ASSIGNMENT}, "upload", False),
        ({"01_padding.ipynb": OTHER_ASSIGNMENT, "helpers.py": ""} | EXPORT, "upload", False),
        (section("a", "b"), "a b", False),
        (section("greedy_1", "greedy_2"), "greedy_1 greedy_2", False),
        ({"a/03_greedy.ipynb": work(1), "a_b/03_greedy.ipynb": work(2)}, "a a_b", False),
        ({"a.zip": exported(1), "a_b.zip": exported(2)}, "a a_b", False),
        (section("a") | {"b.ipynb": ""}, "a b", False),
        (section("a") | {"b.pdf": PDF}, "upload", True),
        (section("a", "a_b"), "upload", True),
        (section("03_greedy") | {"b.ipynb": ""}, "upload", True),
        (section("03_greedy", "a", "b"), "03_greedy a b", True),
        (section("a", "a_1", "a_2", "a_3", "a_4"), "a a_1 a_2 a_3 a_4", True),
    ],
)
def test_a_zip_is_doubted_only_if_it_reads_two_ways(tmp_path, files, names, is_doubted):
    path = write(tmp_path, {"upload.zip": zipped(files)}) / "upload.zip"
    result = find_class([path], tmp_path / "s", GREEDY, Known())

    assert sorted(by_name(result)) == names.split()
    assert doubted(result) == (set(names.split()) if is_doubted else set())


def test_a_folder_named_beside_its_class_is_read_by_itself(tmp_path):
    folder = write(tmp_path / "class", {"a/hw.ipynb": work("a")} | under("late", section("b", "c")))
    result = find_class([folder, folder / "late"], tmp_path / "s", GREEDY, Known(Layout.CLASS))

    assert marks(by_name(result)) == {name: name for name in "abc"}


def test_names_that_are_not_utf8_and_paths_with_brackets(tmp_path):
    folder = write(tmp_path / os.fsdecode(b"class [1] \xe9"), {"a[0].py": code("brackets")})
    for byte in (b"\xe8", b"\xe9"):
        (folder / os.fsdecode(b"Jos" + byte + b".py")).write_text(code(byte.hex()))

    assert marks(found(tmp_path, folder)) == {"Jos_xe8": "e8", "Jos_xe9": "e9", "a[0]": "brackets"}


@pytest.mark.parametrize("closed", ["hw.ipynb", "closed"])
def test_what_the_instructor_cannot_read_is_not_the_students_fault(tmp_path, monkeypatch, closed):
    def refusing(method):
        def call(path, *arguments, **options):
            if path.name == closed:
                raise PermissionError(errno.EACCES, "Permission denied")
            return method(path, *arguments, **options)

        return call

    folder = write(tmp_path / "class", {"closed/hw.ipynb": work(1), "open.ipynb": work(2)})
    for method in ("open", "iterdir"):  # Permissions do not stop root, who may run the tests.
        monkeypatch.setattr(Path, method, refusing(getattr(Path, method)))
    submissions = found(tmp_path, folder)

    assert mark_of(read_work(submissions["open"], GREEDY)) == 2
    with pytest.raises(NotReadableHere, match=f"{closed} cannot be read here: Permission denied"):
        read_work(submissions["closed"], GREEDY)


def test_damage_in_the_classs_zip_is_not_the_students_fault(tmp_path):
    content = zipped(section("first", "second"), compression=0).replace(b"'second'", b"'damage'")
    submissions = by_name(find(tmp_path, {"download.zip": content}))

    with pytest.raises(NotReadableHere, match="download it again"):
        read_work(submissions["second"], GREEDY)


# A file is named by a pattern, in which its own number takes the place of {}.
FILES = st.sampled_from(
    [
        *("hw.ipynb", "hw (1).ipynb", "03_greedy.ipynb", "Untitled.ipynb", "s{}.ipynb", "s{}.py"),
        *("hw.ipynb.txt", "notes.md", "code.txt", ".hidden.py", "__init__.py", "report.pdf"),
        *("u_10{}_900{}_hw.ipynb", "U_10{}_assignsubmission_file_hw.ipynb", "__zip_filename__"),
    ]
)
FOLDERS = st.sampled_from(
    [
        *("a", "b", "late", "a.zip", "b.zip", ".ipynb_checkpoints", "nmtcourse", "__MACOSX"),
        *("03_greedy_2026_10_01T10_00_00_1.zip", "U_7_assignsubmission_file", "submission_1"),
    ]
)
TREES = st.recursive(
    st.dictionaries(FILES, st.none(), min_size=1, max_size=4),
    lambda trees: st.tuples(
        st.dictionaries(FILES, st.none(), max_size=2), st.dictionaries(FOLDERS, trees, max_size=3)
    ).map(lambda both: both[0] | both[1]),
    max_leaves=5,
)


def build(tree, names):
    """The tree's files. `names` gets the name of each that holds work, whose mark is its index."""
    files = {}
    for pattern, inside in tree.items():
        name = pattern.format(len(names), len(names))
        if inside is not None:
            content = build(inside, names)
            files |= {name: zipped(content)} if name.endswith(".zip") else under(name, content)
        elif name in ("report.pdf", "__zip_filename__"):
            files[name] = PDF
        else:
            files[name] = (work if ".ipynb" in name else code)(len(names))
            names.append(name)
    return files


@settings(max_examples=120, derandomize=True, deadline=None, suppress_health_check=[*HealthCheck])
@given(TREES, st.sampled_from([None, None, *Layout]), st.booleans())
def test_every_file_with_work_is_graded_or_listed(tmp_path_factory, tree, layout, is_zipped):
    tmp_path, names = tmp_path_factory.mktemp("layout"), []
    files = build(tree, names)
    path = write(tmp_path / "class", {"all.zip": zipped(files)} if is_zipped else files)
    given_path = path / "all.zip" if is_zipped else path
    result = find_class([given_path], tmp_path / "scratch", GREEDY, Known(layout))

    graded, listed = [], list(result.passed_over)
    for submission in result.submissions:
        try:
            opened = read_work(submission, GREEDY)
        except InputError as error:
            listed += passed_over_in(submission, GREEDY, str(error))
            continue
        graded.append(mark_of(opened))
        listed += opened.passed_over

    assert len(set(graded)) == len(graded)
    assert all(one.reason for one in listed)
    assert len(graded) + len(listed) == len(names)
    waiting = [name for mark, name in enumerate(names) if mark not in graded]
    assert sorted(map(suffix, waiting)) == sorted(suffix(one.path) for one in listed)
    assert len(by_name(result)) == len(result.submissions)
    assert not (layout and doubted(result))
    for submission in result.submissions:
        parts = [part.path for part in submission.parts if part.path.is_dir()]
        users = {file.name[:6] for part in parts for file in part.rglob("u_10*")}
        assert submission.identity.platform or len(users - ignored(result)) <= 1


def suffix(path):
    return path.rpartition(".")[2]


def ignored(result):
    return {one.path.rpartition("/")[2][:6] for one in result.passed_over}
