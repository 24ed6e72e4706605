"""What one student reads, as text, as a page and as Gradescope's results."""
