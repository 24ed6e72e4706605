"""Canvas, Moodle and Gradescope: the files of each, to and from plain records."""
