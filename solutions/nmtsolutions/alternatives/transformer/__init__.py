"""Five right solutions of the transformer assignment."""
