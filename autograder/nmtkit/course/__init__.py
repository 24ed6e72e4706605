"""A course: its folders, settings, written questions and catalogue of mistakes."""

from nmtkit.course.paths import FILES, FRAGMENTS, LIBRARY, WHEEL_ZONES, ZONES, Assignment, Course

__all__ = ["FILES", "FRAGMENTS", "LIBRARY", "WHEEL_ZONES", "ZONES", "Assignment", "Course"]
