"""Who is who in a bulk download from Canvas, Moodle or Gradescope."""

import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import NamedTuple

from nmtcourse.checking.extraction.limits import FILE_BYTES
from nmtcourse.errors import InputError
from nmtkit.intake.tree import Node
from nmtkit.results.result import Identity, Member

GRADESCOPE_METADATA = "submission_metadata.yml"

_LONGEST_NAME = 24  # In characters, of a name that is too long to leave room for its id.
# Canvas numbers all the files of a site in one series, so a small number is not one of them.
_FILE = r"(?:(?P<attachment>[1-9]\d{2,17})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_USER = rf"_(?P<late>LATE_|late_)?(?P<id>[1-9]\d{{0,17}})_{_FILE}"
_CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_{_FILE}")
_CANVAS_QUIZ = re.compile(rf"(?P<name>[^A-Z .]*?)(?P<id>[1-9]\d*)_question_\d+_{_FILE}")
_CANVAS = re.compile(rf"(?P<name>(?:(?!_\d+_)[^A-Z .])*?){_USER}")
_CANVAS_NUMBERED_GROUP = re.compile(rf"(?P<name>[^A-Z .]*?_(?P<group>\d+)){_USER}")
_DATE = re.compile(r"_(?:20[2-9]\d_[01]\d[0-3]\d|[0-3]?\d_20[2-9]\d_\d\d?)_")
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_GRADESCOPE = re.compile(r"submission_(?P<id>\d{1,18})")
_GRADESCOPE_RECORD = re.compile(r"^(submission_\d+):.*\n((?:[ \t].*\n|\n|\.\.\.\n|---\n)*)", re.M)


@dataclass
class Student:
    """The files of one submission."""

    name: str
    nodes: list[tuple[str, Node]] = field(default_factory=list)  # With the student's own names.
    identity: Identity = field(default_factory=Identity)


class _CanvasName(NamedTuple):
    name: str
    user: str
    late: bool | None  # A quiz's download does not say.
    attachment: int  # 0 for a text entry.
    file: str


def lms_ids(node: Node) -> set[tuple[str, str]]:
    """What its name alone says, as (platform, id)."""
    if match := _MOODLE.fullmatch(node.name):
        return {("moodle", match["id"])}
    if node.name == GRADESCOPE_METADATA:
        return {("gradescope", "")}
    return {("canvas", name.user or name.name) for name in _canvas_names(node)[:1]}


def identify(entries: list[Node], canvas_ids: Collection[str]) -> tuple[list[Student], list[Node]]:
    """The students whom a platform's names or metadata tell, and the entries that are left.

    `canvas_ids` are the roster's. They settle a name that can be read in two ways.
    """
    students = [*_from_gradescope(entries), *_from_moodle(entries)]
    students += _from_canvas(entries, canvas_ids)
    taken = {node for student in students for _, node in student.nodes}
    return students, [n for n in entries if n not in taken and n.name != GRADESCOPE_METADATA]


def _row_name(name: str, number: str) -> str:
    return f"{name if len(name.encode()) <= 96 else name[:_LONGEST_NAME]}_{number}".strip("_")


def _canvas_names(node: Node) -> list[_CanvasName]:
    """Each way to read the name, the likeliest first.

    `team_2_103_9005_hw` is user 103 of the group `team_2`, but `li_103_9005_2026_hw` has the same
    form. A group's number is small, and a file's id is larger than a user's.
    """
    if node.is_folder or "_assignsubmission_" in node.name:
        return []
    only = _CANVAS_ANONYMOUS.fullmatch(node.name) or _CANVAS_QUIZ.fullmatch(node.name)
    matches = [only or _CANVAS.fullmatch(node.name)]
    if not only and (group := _CANVAS_NUMBERED_GROUP.fullmatch(node.name)):
        is_likelier = len(group["group"]) <= 2 and int(group["attachment"] or 0) > int(group["id"])
        matches.insert(0 if is_likelier or not group["attachment"] else 1, group)
    return [
        _CanvasName(
            match["name"],
            match.groupdict().get("id", ""),
            bool(match["late"]) if "late" in match.groupdict() else None,
            int(match["attachment"] or 0),
            match["file"] or match["entry"],
        )
        for match in matches
        if match and not _DATE.search(node.name[: match.end("attachment") + 1])
    ]


def _from_canvas(entries: list[Node], canvas_ids: Collection[str]) -> Iterator[Student]:
    options = {node: names for node in entries if (names := _canvas_names(node))}
    certain = [names[0].attachment for names in options.values() if len(names) == 1]
    usual = statistics.median(filter(None, certain)) if any(certain) else 0

    def unlikeliness(name: _CanvasName) -> tuple[bool, bool]:
        # The files of one assignment were uploaded at about one time, so their ids are close.
        is_far = bool(name.attachment) and not usual / 2 <= name.attachment <= usual * 2
        return name.user not in canvas_ids, is_far

    files: dict[tuple[str, str], list[tuple[_CanvasName, Node]]] = defaultdict(list)
    for node, names in options.items():
        chosen = min(names, key=unlikeliness)
        files[chosen.name, chosen.user].append((chosen, node))
    for (name, user), own in files.items():
        if len({file.attachment or file.file for file, _ in own}) < len(own):
            continue  # Canvas numbers each file afresh, so these names only look like its own.
        # Canvas names returned feedback as one of the student's files, so prefer a kind that fits.
        files_only = [file for file, _ in own]
        main = max(files_only, key=lambda f: (f.file.endswith((".ipynb", ".zip")), f.attachment))
        yield Student(
            _row_name(name, user),
            [(file.file, node) for file, node in own],
            Identity(
                name,
                "canvas",
                user,
                late=main.late,
                upload_number=main.attachment,
                upload_name=main.file,
            ),
        )


def _from_moodle(entries: list[Node]) -> Iterator[Student]:
    students: dict[tuple[str, str], Student] = {}
    for node in entries:
        if match := _MOODLE.fullmatch(node.name):
            name, number = match["name"], match["id"]
            new = Student(_row_name(name, number), [], Identity(name, "moodle", number))
            student = students.setdefault((name, number), new)
            if node.is_folder and "_assignsubmission_file" in node.name:
                student.name = new.name + node.name[match.end("id") :]
            student.nodes.append((match["file"] or node.name, node))
    yield from students.values()


def _from_gradescope(entries: list[Node]) -> Iterator[Student]:
    if metadata := [node for node in entries if node.name == GRADESCOPE_METADATA]:
        records = gradescope_records(metadata[0])
        folders = {node.name: node for node in entries if node.is_folder}
        for name in sorted({*records, *folders}):
            if _GRADESCOPE.fullmatch(name):
                nodes = [(name, folders[name])] if name in folders else []
                yield Student(name, nodes, gradescope_identity(name, records.get(name, "")))


def gradescope_records(metadata: Node) -> dict[str, str]:
    """The YAML of each submission, by its folder's name."""
    text = metadata.read(10 * FILE_BYTES).decode("utf-8-sig", errors="replace")
    # Records are cut out one by one: the file has been seen with an end-of-document marker in its
    # middle, and most of it is old results, which would take a YAML parser minutes.
    return dict(_GRADESCOPE_RECORD.findall(text.replace("\r\n", "\n") + "\n"))


def gradescope_identity(folder: str, record: str) -> Identity:
    import yaml  # Here, since grading on Gradescope itself has no need of it.

    indent = " " * (len(record.lstrip("\n")) - len(record.lstrip()))
    fields = re.findall(
        rf"^{indent}:(?:submitters|created_at):.*\n(?:{indent}[- ].*\n)*", record, re.M
    )
    try:
        # This loader keeps an id such as 0123 as the text that it is.
        stored = yaml.load("".join(fields), yaml.BaseLoader) or {}
        members = tuple(
            Member(*(person.get(key, "") for key in (":name", ":sid", ":email")))
            for person in stored.get(":submitters", ())
        )
        created = yaml.safe_load(stored.get(":created_at", ""))
        name, student_id, email = (
            "; ".join(filter(None, (getattr(member, key) for member in members)))
            for key in ("student", "student_id", "email")
        )
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{GRADESCOPE_METADATA} does not say who made {folder}: its record is damaged. "
            "Export the submissions again."
        ) from error
    number = folder.removeprefix("submission_")
    return Identity(
        *(name, "gradescope", number, student_id, email),
        submitted_at=_with_offset(created) if isinstance(created, datetime) else None,
        members=members if len(members) > 1 else (),
        upload_number=int(number),
    )


def _with_offset(time: datetime) -> datetime:
    """In YAML, a time without an offset is in UTC."""
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)
