"""The instructor's program: builds the course, grades it, and audits the grader."""

__version__ = "0.3.0"
