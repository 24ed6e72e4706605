"""All the statements that one graded function needs, as the notebook stands at one point."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

from nmtcourse.checking.extraction.project import Module
from nmtcourse.checking.extraction.setters import Setters, Variable
from nmtcourse.checking.extraction.statements import Statement, StatementKind
from nmtcourse.checking.extraction.usage import ANY_NAME, BUILTINS, NAMESPACES, Effect, Usage

Place = tuple[Module, int]


def definitions(setters: Setters, name: str) -> tuple[list[int], list[int]]:
    """The student's own definitions of a graded name, and other statements that may make it.

    The others, such as `f = cache(f)`, count if their value turns out to be callable.
    """
    main = setters.project.main
    found: list[int] = []
    others: dict[int, bool] = {}  # Whether each is made from the student's own code.
    for index in setters.binders(main, name):
        statement = main.statements[index]
        reads = statement.names.now.reads
        if statement.kind is StatementKind.DEFINITION or setters.is_own_import(main, statement):
            found += [index] * (not statement.is_stub)
        elif (
            statement.kind in (StatementKind.ALIAS, StatementKind.ASSIGNMENT)
            or statement.names.now.calls
        ):
            if statement.size or (name in reads and not found and not others):
                continue  # A loop's variable, or a wrapper around the stub.
            sources = [(m, s) for read in reads for m, s in setters.reached_from(main, read)]
            code = [statement, *(source for _, source in sources)]
            others[index] = any(
                s.kind is StatementKind.DEFINITION or s.names.later != Usage() for s in code
            ) or any(setters.is_own_import(*source) for source in sources)
            if (
                statement.kind is StatementKind.ALIAS
                and sources
                and sources[0][1].kind is StatementKind.DEFINITION
            ):
                found.append(index)
    return found, [i for i, is_own in others.items() if (is_own or not found) and i not in found]


class Needs:
    """Follows names back from a graded function to the statements that set them.

    `end` is the first statement of the notebook that has not run yet. With `alone`, other graded
    names are not followed.
    """

    def __init__(self, setters: Setters, name: str, end: int, alone: bool = False) -> None:
        self.places: dict[Place, None] = {}
        self.variables: dict[Variable, list[int]] = {}  # With the statements that set each last.
        self.defines: dict[Place, set[str]] = defaultdict(set)  # Graded names.
        self.changes: dict[Place, set[str]] = defaultdict(set)  # Likewise.
        self.waits_for: dict[Place, set[int]] = defaultdict(set)  # Of top-level statements.
        self.modules = {setters.project.main: None}
        self._setters, self._project, self._main = setters, setters.project, setters.project.main
        self.end = end
        self._skipped = set(setters.graded) - {name} if alone else set()
        self._set_by: dict[Place, set[str]] = defaultdict(set)
        self._words: set[str] = set()
        self._whole: dict[str, None] = {}  # The student's modules that are imported by name.
        self._seen: set[tuple[object, ...]] = set()
        self._queue: list[tuple[Module, int, int | None]] = []
        self._look_up(self._main, name, end, end)
        while self._queue:
            while self._queue:
                self._follow(*self._queue.pop())
            self._follow_words()

    def set_by(self, module: Module, indexes: Iterable[int]) -> list[str]:
        """The names that functions read, and that these statements set or change."""
        return sorted({name for index in indexes for name in self._set_by.get((module, index), ())})

    def _is_new(self, *key: object) -> bool:
        self._project.budget.steps.spend()
        return key not in self._seen and not self._seen.add(key)  # type: ignore[func-returns-value]

    def _end_of(self, module: Module) -> int:
        return self.end if module is self._main else len(module.statements)

    def _need(self, module: Module, index: int, called_at: int | None) -> None:
        """`called_at` is where the functions that the statement makes may be called."""
        if self._is_new(module, index, called_at):
            self.places[module, index] = None
            self._queue.append((module, index, called_at))

    def _follow(self, module: Module, index: int, called_at: int | None) -> None:
        statement = module.statements[index]
        now, later = statement.names.now, statement.names.later
        used_at = index if called_at is None else called_at
        moments = {used_at, index} if now.calls else {used_at}
        for moment in moments:
            self._use(module, now, index, moment)
            if called_at is not None:
                self._use(module, later, moment, moment)
        for block in module.around(index):
            self._need(module, block, called_at)
            if index > block + module.statements[block].first_block:
                self._need_what_may_fail(module, block, index)
        if statement.kind is StatementKind.LOOP:
            for inner in range(index, index + statement.size + 1):
                if module.statements[inner].kind is StatementKind.JUMP:
                    self._need(module, inner, inner)

    def _need_what_may_fail(self, module: Module, block: int, index: int) -> None:
        """Whether a statement in a `try` is reached depends on the statements before it."""
        kind, last = module.statements[block].kind, block + module.statements[block].first_block
        for inner in range(block + 1, min(index, last + 1)):
            is_import = module.statements[inner].kind is StatementKind.IMPORT
            if kind is StatementKind.TRY or (kind is StatementKind.WITH and is_import):
                self._need(module, inner, inner)

    def _use(self, module: Module, usage: Usage, at: int, called_at: int) -> None:
        self._words |= usage.words
        names = set(usage.reads)
        if names & {*NAMESPACES, "eval"}:  # A name in a string, or the start of one.
            starts = tuple(usage.words)
            names.update(name for name in self._setters.direct(module) if name.startswith(starts))
        for name in sorted(names):
            self._look_up(module, name, at, called_at)
        by_name = {"import_module", "__import__"} & (usage.words | usage.reads)
        for path in sorted(usage.imports | (usage.words if by_name else set())):
            self._import(self._project.absolute(path, module))

    def _import(self, path: str) -> None:
        parts = path.split(".")
        for length in range(1, len(parts) + 1):
            if (name := ".".join(parts[:length])) not in self._project.paths:
                break
            self.modules[module := self._project.module(name)] = None
            if length < len(parts) and parts[length] != ANY_NAME:
                self._look_up(module, parts[length], *[self._end_of(module)] * 2)
        else:
            self._whole |= {".".join(parts[: n + 1]): None for n in range(len(parts))}

    def _follow_words(self) -> None:
        """Take in what the needed code names only as an attribute or in a string."""
        for name in list(self._whole):
            for word in sorted(self._words):
                known = word in self._setters.direct(self._project.module(name))
                if known or f"{name}.{word}" in self._project.paths:
                    self._import(f"{name}.{word}")
        for module in list(self.modules):
            for index, statement in enumerate(module.statements):
                if statement.folder is not None and (
                    statement.folder & self._words or self._reads_a_variable(module, statement)
                ):
                    self._need(module, index, index)

    def _reads_a_variable(self, module: Module, statement: Statement) -> bool:
        """Whether the statement reads a needed name that is not an import."""
        found = (self.variables.get((module, name), []) for name in statement.names.now.reads)
        return any(
            module.statements[i].kind is not StatementKind.IMPORT for each in found for i in each
        )

    def _look_up(self, module: Module, name: str, at: int, called_at: int) -> None:
        """Need what gives `name` its value at `at`, and what changes that before `called_at`."""
        if name in self._skipped or not self._is_new(module, name, at, called_at):
            return
        is_final = at == self._end_of(module)
        is_graded = is_final and module is self._main and name in self._setters.graded
        binders = self._setters.binders(module, name)
        unsure: list[int] = []
        if is_graded:
            own, unsure = definitions(self._setters, name)
            stubs = [i for i in binders if module.statements[i].is_stub]
            binders = sorted({*(own or stubs), *unsure})
        chosen = list(self._reaching(module, name, binders, unsure, at))
        if is_final or (module, name) not in self.variables:
            self.variables[module, name] = chosen
        changers = list(self._changing(module, name, binders, chosen, at, called_at))
        for index in chosen:
            self._need(module, index, called_at)
            self.defines[module, index].update([name] * is_graded)
            for starred in self._setters.starred(module, module.statements[index]):
                self._look_up(starred, name, *[self._end_of(starred)] * 2)
        for owner, index in changers:
            # A graded function that was only entered in a table is not called through it.
            is_entry = owner.statements[index].names.now.binds & {*self._setters.graded}
            moment = called_at if owner is module else self._end_of(owner)
            self._need(owner, index, None if is_entry else moment)
            self.changes[owner, index].update([name] * (name in self._setters.graded))
        places = [*((module, index) for index in chosen), *changers]
        for owner, index in places:
            self._set_by[owner, index].update([name] * (called_at == self._end_of(module)))
            for block in owner.around(index) if len(places) > 1 else ():
                self._need_what_may_fail(owner, block, index)
        if not is_final:
            early = [i for owner, i in changers if owner is module and (i < at or chosen[0] > at)]
            self.waits_for[module, module.top(at)].update(map(module.top, [*chosen, *early]))

    def _reaching(
        self, module: Module, name: str, binders: list[int], unsure: list[int], at: int
    ) -> Iterator[int]:
        """The statements from which the name may have its value at `at`, the latest first."""
        count = bisect_left(binders, at)
        if not count and binders and name not in BUILTINS:
            # The student's kernel had it from a cell that ran first, or that has moved since.
            yield from (index for index in binders if module.top(index) == module.top(binders[0]))
            return
        for position in reversed(range(count)):
            yield (index := binders[position])
            statement = module.statements[index]
            now = statement.names.now
            # After a call or an import that fails, the name keeps the value that it had.
            may_fail = index in unsure or ((now.calls or now.imports) and name not in now.reads)
            if name in now.binds and not may_fail and at <= index + statement.precedes:
                break
        yield from binders[count : bisect_left(binders, self._end_of_loop(module, at))]

    def _changing(
        self,
        module: Module,
        name: str,
        binders: list[int],
        chosen: list[int],
        at: int,
        called_at: int,
    ) -> Iterator[Place]:
        """The statements that may change the object that the `chosen` statements gave the name."""
        if not chosen or not self._setters.changers.get((module, name)):
            return
        least = min(self._least_change(module, name, index) for index in chosen)
        start = -1 if min(chosen) == binders[0] or least is Effect.PATCH else min(chosen)
        rebinders = (i for i in binders if i >= at and i > max(chosen))
        end = next((i for i in rebinders if not module.statements[i].top), len(module.statements))
        if chosen[0] < at:
            end = max(min(end + 1, called_at), self._end_of_loop(module, at))
        for owner, index, how in self._setters.changers[module, name]:
            self._project.budget.steps.spend()
            is_in_time = start < index < end if owner is module else index < self._end_of(owner)
            if how >= least and is_in_time and owner in self.modules:
                yield owner, index

    def _least_change(self, module: Module, name: str, index: int) -> Effect:
        """The least that can change the object to which a statement sets a name."""
        statement = module.statements[index]
        if statement.kind is StatementKind.IMPORT and not self._setters.is_own_import(
            module, statement
        ):
            return Effect.PATCH  # So a library's settings, such as its seed, are left alone.
        if statement.kind is StatementKind.IMPORT and statement.value in self._project.paths:
            return Effect.STORE
        if (
            statement.kind in (StatementKind.DEFINITION, StatementKind.IMPORT)
            or name in self._setters.graded
        ):
            return Effect.METHOD
        return Effect.NEVER if statement.kind is StatementKind.LITERAL else Effect.ARGUMENT

    def _end_of_loop(self, module: Module, at: int) -> int:
        """In a loop, a statement sees what those below it did on the turn before."""
        if at == self._end_of(module):
            return at
        loops = [
            i for i in (at, *module.around(at)) if module.statements[i].kind is StatementKind.LOOP
        ]
        return loops[-1] + module.statements[loops[-1]].size + 1 if loops else at
