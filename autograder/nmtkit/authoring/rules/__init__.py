"""Keep a course true to its references: worked examples, frozen solutions, and changed rules."""
