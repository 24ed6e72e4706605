"""Who is who in a bulk download from Canvas or Moodle, by the names that they give to files."""

import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

# Canvas numbers all the files of a site in one series, so a small number is not one of them.
_FILE = r"(?:(?P<attachment>[1-9]\d{2,17})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_USER = rf"_(?P<late>LATE_|late_)?(?P<id>[1-9]\d{{0,17}})_{_FILE}"
_CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_{_FILE}")
_CANVAS_QUIZ = re.compile(rf"(?P<name>[^A-Z .]*?)(?P<id>[1-9]\d*)_question_\d+_{_FILE}")
_CANVAS = re.compile(rf"(?P<name>(?:(?!_\d+_)[^A-Z .])*?){_USER}")
_CANVAS_NUMBERED_GROUP = re.compile(rf"(?P<name>[^A-Z .]*?_(?P<group>\d+)){_USER}")
_DATE = re.compile(r"_(?:20[2-9]\d_[01]\d[0-3]\d|[0-3]?\d_20[2-9]\d_\d\d?)_")
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


class CanvasName(NamedTuple):
    student: str
    user: str  # Empty under anonymous grading.
    late: bool | None  # A quiz's download does not say.
    attachment: int  # 0 for a text entry.
    file: str  # The student's own name for it.


class MoodleName(NamedTuple):
    student: str
    participant: str
    file: str  # The student's own name for it. Empty for a folder.


def read_moodle_name(name: str) -> MoodleName | None:
    match = _MOODLE.fullmatch(name)
    return MoodleName(match["name"], match["id"], match["file"] or "") if match else None


def read_canvas_names(names: Iterable[str], roster_ids: Collection[str]) -> dict[str, CanvasName]:
    """Those of one folder's files that Canvas named.

    The roster's user ids, and then the other files, settle a name that can be read in two ways.
    """
    options = {name: readings for name in names if (readings := _canvas_readings(name))}
    certain = [readings[0].attachment for readings in options.values() if len(readings) == 1]
    usual = statistics.median(filter(None, certain)) if any(certain) else 0

    def unlikeliness(reading: CanvasName) -> tuple[bool, bool]:
        # The files of one assignment were uploaded at about one time, so their ids are close.
        is_far = bool(reading.attachment) and not usual / 2 <= reading.attachment <= usual * 2
        return reading.user not in roster_ids, is_far

    by_student: dict[tuple[str, str], dict[str, CanvasName]] = defaultdict(dict)
    for name, readings in options.items():
        chosen = min(readings, key=unlikeliness)
        by_student[chosen.student, chosen.user][name] = chosen
    found: dict[str, CanvasName] = {}
    for own in by_student.values():
        # Canvas numbers each file afresh, so names that share a number only look like its own.
        if len({one.attachment or one.file for one in own.values()}) == len(own):
            found |= own
    return found


def _canvas_readings(name: str) -> list[CanvasName]:
    """Each way to read the name, the likeliest first.

    `team_2_103_9005_hw` is user 103 of the group `team_2`, but `li_103_9005_2026_hw` has the same
    form. A group's number is small, and a file's id is larger than a user's.
    """
    if "_assignsubmission_" in name:
        return []
    only = _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS_QUIZ.fullmatch(name)
    matches = [only or _CANVAS.fullmatch(name)]
    if not only and (group := _CANVAS_NUMBERED_GROUP.fullmatch(name)):
        is_likelier = len(group["group"]) <= 2 and int(group["attachment"] or 0) > int(group["id"])
        matches.insert(0 if is_likelier or not group["attachment"] else 1, group)
    return [
        CanvasName(
            match["name"],
            match.groupdict().get("id", ""),
            bool(match["late"]) if "late" in match.groupdict() else None,
            int(match["attachment"] or 0),
            match["file"] or match["entry"],
        )
        for match in matches
        if match and not _DATE.search(name[: match.end("attachment") + 1])
    ]
