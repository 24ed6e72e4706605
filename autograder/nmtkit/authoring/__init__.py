"""Making and changing a course: build, upgrade and audit."""
