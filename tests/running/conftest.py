import pytest
from msgspec.structs import replace

from grading_support import COURSE
from nmtcourse.checking.extraction import extract_source
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.server import Server, fork_server


@pytest.fixture(scope="package")
def server():
    with fork_server(COURSE.assignment("training"), judges=1, device="cpu") as [connection]:
        yield Server(connection)


@pytest.fixture
def runner_of(server):
    """Makes a runner of some code that defines `f`."""

    def make(source, **limits):
        context = RunContext(server, replace(COURSE.settings.limits, **limits), {})
        return Runner(context, extract_source(source, ["f"]), for_feedback=True)

    return make
