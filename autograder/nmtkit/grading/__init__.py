"""Grading many submissions: the judges, their pool, and what makes a result outdated."""
