"""Grade modules that exist only as text, exactly as if students had handed them in."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nmtkit.course import Assignment
from nmtkit.grading.pool import grade_all
from nmtkit.intake import single_submission
from nmtkit.marking.scope import WHOLE, Scope
from nmtkit.results.result import Result


def grade_sources(
    assignment: Assignment,
    sources: Sequence[str],
    jobs: int = 1,
    device: str = "cpu",
    on_result: Callable[[str, Result], None] = lambda source, result: None,
    scope: Scope = WHOLE,
) -> list[Result]:
    """One result for each source, in the same order. `scope.right` is by source."""
    results: list[Result] = []

    def keep(result: Result) -> None:
        results.append(result)
        on_result(sources[int(result.submission)], result)

    with TemporaryDirectory(prefix="nmtkit-audit-") as folder:
        submissions = []
        for number, source in enumerate(sources):
            path = Path(folder, f"{number}.py")
            path.write_text(source, encoding="utf-8")
            submissions.append(single_submission(path, path.stem))
        right = {str(number): scope.right.get(source, []) for number, source in enumerate(sources)}
        by_name = Scope(scope.depth, right)
        grade_all(assignment, submissions, keep, jobs=jobs, device=device, scope=by_name)
    return sorted(results, key=lambda result: int(result.submission))
