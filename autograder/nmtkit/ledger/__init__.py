"""A term's facts, and the totals that follow from them.

    files -> facts -> `totals.ledger_of` -> frozen rows

Stored:  folder, hand_ins, copies, memory, adjustments, marker_files, migration
Read:    places, opening, facts, noticing, matching, entries, term
Rules:   lateness, timing, counting, written, prices, agreement, holds, work_holds
Applied: situation, settling, totals, rows. Nothing else in the kit adds or compares totals.
Changed: run and arrivals (grading), accepting (clearing holds)
"""
