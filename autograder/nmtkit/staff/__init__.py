"""What only the staff see: the reports, the term's page, the marking page and similarity."""
