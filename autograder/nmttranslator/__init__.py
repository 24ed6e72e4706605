"""Corpora, training, translating and sweeps: the instructor's side of the real translator."""
