"""The cases of `transformer`."""
