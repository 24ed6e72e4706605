"""What grading found, and the text and table helpers that everything shares."""
