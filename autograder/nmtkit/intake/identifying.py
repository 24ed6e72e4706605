"""Group the files of a Canvas, Moodle or Gradescope download by student."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from nmtcourse.checking.extraction.limits import MEGABYTE
from nmtcourse.errors import InputError
from nmtkit.intake import limits
from nmtkit.intake.tree import Node
from nmtkit.platforms.downloads import read_canvas_names, read_moodle_name
from nmtkit.platforms.gradescope_export import (
    EXPORT_FOLDER,
    EXPORT_METADATA,
    ExportRecord,
    read_export,
)
from nmtkit.results.result import Identity

_LONGEST_NAME = 24  # In characters, of a name that is too long to leave room for its id.


@dataclass
class FileGroup:
    """The files of one submission, where they lie in the download."""

    name: str
    nodes: list[tuple[str, Node]] = field(default_factory=list)  # With the student's own names.
    identity: Identity = field(default_factory=Identity)
    export: ExportRecord | None = None


def lms_ids(node: Node) -> set[tuple[str, str]]:
    """What its name alone says, as (platform, id)."""
    if moodle := read_moodle_name(node.name):
        return {("moodle", moodle.participant)}
    if node.name == EXPORT_METADATA:
        return {("gradescope", "")}
    names = read_canvas_names([] if node.is_folder else [node.name], ())
    return {("canvas", name.user or name.student) for name in names.values()}


def identify(
    entries: list[Node], canvas_ids: Collection[str]
) -> tuple[list[FileGroup], list[Node]]:
    """The submissions that a platform's names or metadata tell, and the entries that are left.

    `canvas_ids` are the roster's. They settle a name that can be read in two ways.
    """
    groups = [*_from_gradescope(entries), *_from_moodle(entries)]
    groups += _from_canvas(entries, canvas_ids)
    taken = {node for group in groups for _, node in group.nodes}
    return groups, [n for n in entries if n not in taken and n.name != EXPORT_METADATA]


def _row_name(name: str, number: str) -> str:
    return f"{name if len(name.encode()) <= 96 else name[:_LONGEST_NAME]}_{number}".strip("_")


def _from_canvas(entries: list[Node], canvas_ids: Collection[str]) -> Iterator[FileGroup]:
    files = [node for node in entries if not node.is_folder]
    names = read_canvas_names((node.name for node in files), canvas_ids)
    by_student: dict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in files:
        if name := names.get(node.name):
            by_student[name.student, name.user].append(node)
    for (student, user), nodes in by_student.items():
        own = [names[node.name] for node in nodes]
        # Canvas names returned feedback as one of the student's files, so prefer a kind that fits.
        main = max(own, key=lambda one: (one.file.endswith((".ipynb", ".zip")), one.attachment))
        yield FileGroup(
            _row_name(student, user),
            [(names[node.name].file, node) for node in nodes],
            Identity(
                *(student, "canvas", user),
                late=main.late,
                upload_number=main.attachment,
                upload_name=main.file,
            ),
        )


def _from_moodle(entries: list[Node]) -> Iterator[FileGroup]:
    groups: dict[tuple[str, str], FileGroup] = {}
    for node in entries:
        if name := read_moodle_name(node.name):
            student, number, file = name
            new = FileGroup(_row_name(student, number), [], Identity(student, "moodle", number))
            group = groups.setdefault((student, number), new)
            if node.is_folder and "_assignsubmission_file" in node.name:
                group.name = new.name + node.name.removeprefix(f"{student}_{number}")
            group.nodes.append((file or node.name, node))
    yield from groups.values()


def _from_gradescope(entries: list[Node]) -> Iterator[FileGroup]:
    if metadata := [node for node in entries if node.name == EXPORT_METADATA]:
        records = export_records(metadata[0])
        folders = {node.name: node for node in entries if node.is_folder}
        for name in filter(EXPORT_FOLDER.fullmatch, sorted({*records, *folders})):
            nodes = [(name, folders[name])] if name in folders else []
            record = records.get(name, ExportRecord(name))
            yield FileGroup(name, nodes, gradescope_identity(record), record)


def export_records(metadata: Node) -> dict[str, ExportRecord]:
    if metadata.size > limits.EXPORT_METADATA_BYTES:
        raise InputError(
            f"{metadata.name} is larger than the limit of "
            f"{limits.EXPORT_METADATA_BYTES // MEGABYTE:,} MB."
        )
    return read_export(metadata.read(limits.EXPORT_METADATA_BYTES).decode(errors="replace"))


def gradescope_identity(record: ExportRecord) -> Identity:
    name, student_id, email = (
        "; ".join(filter(None, (getattr(member, key) for member in record.submitters)))
        for key in ("student", "student_id", "email")
    )
    return Identity(
        *(name, "gradescope", str(record.number), student_id, email),
        submitted_at=record.created_at,
        members=record.submitters if len(record.submitters) > 1 else (),
        upload_number=record.number,
    )
