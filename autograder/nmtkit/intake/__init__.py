"""Find the submissions among an instructor's files, and open each one.

tree          folders and zips, read alike and within limits
contents      where in a folder or a zip the assignment's functions are defined
identifying   who is who in a Canvas, Moodle or Gradescope download
layout        whether a folder or a zip is one student's or holds several students
names         a unique, safe name for each submission
finding       paths -> submissions
choosing      which of a submission's files to grade
answers       the written answers
work          a submission -> its program, notes and answers
"""

from nmtkit.intake.finding import Found, Known, find_class, find_submissions, single_submission
from nmtkit.intake.layout import Layout
from nmtkit.intake.submission import Submission
from nmtkit.intake.tree import RESULTS_MARKER, NotReadableHere
from nmtkit.intake.work import Work, assignment_in, only_work_in, passed_over_in, read_work

__all__ = [
    "RESULTS_MARKER",
    "Found",
    "Known",
    "Layout",
    "NotReadableHere",
    "Submission",
    "Work",
    "assignment_in",
    "find_class",
    "find_submissions",
    "only_work_in",
    "passed_over_in",
    "read_work",
    "single_submission",
]
