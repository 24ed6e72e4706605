"""What an audit has found so far, kept on disk so that a stopped audit can go on."""

import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing

import msgspec
from msgspec.structs import replace

from nmtcourse.errors import InputError
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.course import Assignment
from nmtkit.course.fingerprints import digest
from nmtkit.files import cache_dir
from nmtkit.grading.fingerprints import checks_fingerprint
from nmtkit.marking.scope import WHOLE, Scope
from nmtkit.results.result import Result, Status


class Journal:
    """One assignment's findings. They are dropped when anything that decides a result changes."""

    def __init__(
        self, assignment: Assignment, jobs: int = 1, device: str = "cpu", regrade: bool = False
    ) -> None:
        self.reused = 0  # Results that did not have to be worked out again.
        self.seconds = 0.0  # What all the results took when they were worked out, with these jobs.
        self._assignment = assignment
        self._jobs = jobs
        self._device = device
        self._regrade = regrade
        self._fingerprint = checks_fingerprint(assignment, device)
        name = f"{assignment.name}-{digest(str(assignment.reference), device)}.sqlite"
        self._path = cache_dir() / "audits" / name
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._run("CREATE TABLE IF NOT EXISTS found (key PRIMARY KEY, fingerprint, content)")
        self._run("DELETE FROM found WHERE fingerprint != ?", self._fingerprint)

    def graded(self, sources: Sequence[str], seed: int, scope: Scope = WHOLE) -> list[Result]:
        """One result for each source. Each is saved as soon as it is known."""
        keys = {one: (str(seed), one, scope.depth, scope.right.get(one)) for one in sources}
        stored = {source: self.read(*keys[source]) for source in sources}
        results = {
            source: msgspec.msgpack.decode(content, type=Result)
            for source, content in stored.items()
            if content
        }
        waiting = [source for source in stored if source not in results]
        self.reused += len(results)

        def keep(source: str, result: Result) -> None:
            results[source] = result = replace(result, code="", cells=())
            if result.provenance.checks_fingerprint != self._fingerprint:
                raise InputError(f"{result.assignment} was edited during the audit. Run it again.")
            if result.status is Status.GRADED:  # Anything else may be the machine's doing.
                self.write(msgspec.msgpack.encode(result), *keys[source])

        if waiting:
            reseeded = self._assignment.course.with_seed(seed).assignment(self._assignment.name)
            grade_sources(reseeded, waiting, self._jobs, self._device, keep, scope)
        self.seconds += sum(result.seconds for result in results.values()) / self._jobs
        return [results[source] for source in sources]

    def read(self, *key: object) -> bytes | None:
        query = "SELECT content FROM found WHERE key = ?"
        rows = [] if self._regrade else self._run(query, digest(self._fingerprint, *key))
        return zlib.decompress(rows[0][0]) if rows else None

    def write(self, content: bytes, *key: object) -> None:
        row = digest(self._fingerprint, *key), self._fingerprint, zlib.compress(content)
        self._run("INSERT OR REPLACE INTO found VALUES (?, ?, ?)", *row)

    def _run(self, statement: str, *values: object) -> list[tuple[bytes]]:
        try:
            with closing(sqlite3.connect(self._path, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = OFF")
                return database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"{self._path} cannot be used ({error}). Delete it.") from error
