"""Grade the grader: right solutions, catalogued mistakes, junk and mutants, by the real path."""
