"""What a trace counts as conduct, which is the first evidence for the line of a mistake."""

import pytest

from nmtcourse.probes import ScriptedModel
from nmtkit.sandbox.worker.tracing import Recorder


@pytest.mark.parametrize(("method", "lines"), [("encode", [1, 2]), ("step", [1])])
def test_a_second_encoding_is_conduct_and_a_second_step_is_not(method, lines):
    recorder, model = Recorder(), ScriptedModel(6, seed=0)
    for line in (1, 2):
        recorder.callee(getattr(model, method), ("cell", line))
    trace = recorder.trace()
    assert sorted({trace.sites[v.site][1] for v in trace.values if v.kind == "conduct"}) == lines
