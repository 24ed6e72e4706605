"""Bring a course up to this release of the kit, keeping the instructor's edits.

originals    a release's course files, against which the instructor's edits show
migrating    an earlier release's files, as this one reads them
merging      one file's three versions -> one
conflicts    the marks of a conflict, and refusing a course that still has one
settings     the changes to course.toml
plan         all that an upgrade would write
grades       which grades that can change
writing      writing it, so that it can be killed and run again
"""
