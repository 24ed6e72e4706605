"""Which statements set a name, and which may change the object that it stands for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from nmtcourse.checking.extraction.project import Module, Project
from nmtcourse.checking.extraction.statements import Statement, StatementKind
from nmtcourse.checking.extraction.usage import ANY_NAME, Effect, Names, Usage

# These magics run their Python in a place of their own, so what it defines is gone afterwards.
DISCARDING_MAGICS = ("timeit", "script", "python", "python3")

Variable = tuple[Module, str]


class Setters:
    """An index of a project's statements by the variables that they set or change."""

    def __init__(self, project: Project, graded: Collection[str]) -> None:
        self.project = project
        self.graded = graded
        self.left_out: dict[Variable, list[int]] = defaultdict(list)  # Jupyter cannot run these.
        self.changers: dict[Variable, list[tuple[Module, int, Effect]]] = defaultdict(list)
        self._direct: dict[Module, dict[str, list[int]]] = {}
        self._through_calls: dict[Variable, list[int]] = defaultdict(list)
        self._binders: dict[Variable, list[int]] = {}
        self._effects: dict[Variable, list[tuple[Module, Names]]] = {}
        self._indexed: set[Module] = set()
        self._index_changes(project.main)

    def direct(self, module: Module) -> dict[str, list[int]]:
        """The statements that set each name themselves, and not through a call."""
        if module not in self._direct:
            self._direct[module] = {}  # In case it imports itself.
            found: dict[str, list[int]] = defaultdict(list)
            for index, statement in enumerate(module.statements):
                names = statement.names.now.binds
                for starred in self.starred(module, statement):
                    names = set(self.direct(starred))
                self.project.budget.steps.spend(len(names))
                for name in names:
                    found[name].append(index)
            for name, indexes in found.items():
                if usable := _usable(module, indexes):
                    self._direct[module][name] = usable
                self.left_out[module, name] = sorted({*indexes} - {*usable})
        return self._direct[module]

    def binders(self, module: Module, name: str) -> list[int]:
        """Every statement that may set the name, in order."""
        if (module, name) not in self._binders:
            self._index_changes(module)
            direct = self.direct(module)
            found = {*direct.get(name, []), *direct.get(ANY_NAME, [])}
            found.update(self._through_calls[module, name], self._through_calls[module, ANY_NAME])
            if name in self.graded:  # A blank stub does not replace an answer.
                found -= {i for i in direct.get(name, [])[1:] if module.statements[i].is_stub}
            self._binders[module, name] = sorted(found)
        return self._binders[module, name]

    def starred(self, module: Module, statement: Statement) -> list[Module]:
        """The student's own module from which the statement imports `*`, if any."""
        paths = (self.project.absolute(path, module) for path in statement.names.now.imports)
        names = (path[:-2] for path in paths if path.endswith(".*"))
        return [self.project.module(name) for name in names if name in self.project.paths]

    def is_own_import(self, module: Module, statement: Statement) -> bool:
        paths = (self.project.absolute(path, module) for path in statement.names.now.imports)
        return any(path.partition(".")[0] in self.project.paths for path in paths)

    def reached_from(self, module: Module, name: str) -> Iterator[tuple[Module, Statement]]:
        """The statements that set the name, or a name that those read, and so on."""
        queue = [(module, name)]
        seen = set(queue)
        for module, name in queue:
            for index in self.direct(module).get(name, []):
                yield module, (statement := module.statements[index])
                reads = statement.names.now.reads | statement.names.later.reads
                others = [(module, read) for read in reads if read not in self.graded]
                others += self._imported(module, statement, name)
                self.project.budget.steps.spend(len(others))
                queue += [other for other in dict.fromkeys(others) if other not in seen]
                seen.update(others)

    def _imported(self, module: Module, statement: Statement, name: str) -> Iterator[Variable]:
        """The variable of the student's own module for which an import gives this name."""
        for path in statement.names.now.imports:
            source, _, original = self.project.absolute(path, module).rpartition(".")
            if source in self.project.paths:
                yield self.project.module(source), name if original == ANY_NAME else original

    def _index_changes(self, module: Module) -> None:
        if module in self._indexed:
            return
        self._indexed.add(module)
        words = {word for statement in module.statements for word in statement.names.later.words}
        for index, statement in enumerate(module.statements):
            if statement.error or module.origins[index].magic in DISCARDING_MAGICS:
                continue
            changes = {(module, *change) for change in _changes(statement.names.now, words)}
            for owner, called in self._called(module, statement):
                changes |= {(owner, *change) for change in _changes(called.later, words)}
                if called.changes_a_parameter:
                    changes |= {(module, n, Effect.ARGUMENT) for n in statement.names.now.arguments}
                for name in called.later.binds:
                    if owner is module:
                        self._through_calls[module, name].append(index)
                    else:
                        changes.add((owner, name, Effect.NEVER))
            for owner, name, how in changes:
                aliases = self._aliases(module, name, index) if owner is module else [name]
                for alias in aliases:
                    # A change in a doubtful cell counts only for a name that is set in one.
                    binders = self.direct(owner).get(alias, [])
                    if not module.is_doubtful(index) or any(map(owner.is_doubtful, binders)):
                        self.changers[owner, alias].append((module, index, how))

    def _called(self, module: Module, statement: Statement) -> Iterator[tuple[Module, Names]]:
        """The student's functions that the statement may call, and that change something.

        Not those of graded functions: what they keep from one call to the next is not replayed.
        """
        names, direct = statement.names, self.direct(module)
        handed = {
            name
            for name in names.now.arguments
            if any(
                module.statements[i].kind is StatementKind.DEFINITION for i in direct.get(name, [])
            )
        }
        variables = [(module, name) for name in names.now.calls | handed]
        for name in names.now.calls:  # `helpers.fill()`
            for index in direct.get(name, []):
                for path in module.statements[index].names.now.imports & self.project.paths.keys():
                    variables += [(self.project.module(path), word) for word in names.now.words]
        for variable in variables:
            if variable[1] not in self.graded:
                if variable not in self._effects:
                    self._effects[variable] = [
                        (owner, s.names)
                        for owner, s in self.reached_from(*variable)
                        if s.names.later.changes
                        or s.names.later.binds
                        or s.names.changes_a_parameter
                    ]
                self.project.budget.steps.spend(len(self._effects[variable]))
                yield from self._effects[variable]

    def _aliases(self, module: Module, name: str, at: int) -> Iterable[str]:
        """The name, and the names from which it has its object at that statement."""
        found = {name: at}
        for alias in (queue := [name]):
            above = [index for index in self.direct(module).get(alias, []) if index < found[alias]]
            self.project.budget.steps.spend(len(above))
            for index in above[-1:]:
                for first, other in module.statements[index].names.aliases:
                    if first == alias and other not in found:
                        found[other] = index
                        queue.append(other)
        return found


def _changes(usage: Usage, attributes_read: set[str]) -> set[tuple[str, Effect]]:
    return usage.changes | {
        (n, Effect.PATCH) for n, part in usage.patches if part in attributes_read
    }


def _usable(module: Module, indexes: list[int]) -> list[int]:
    """Of one name's setters, those that count.

    A cell with a syntax error or an unknown magic counts only if no other cell sets the name.
    """
    possible = [
        index
        for index in indexes
        if not module.statements[index].error
        and module.origins[index].magic not in DISCARDING_MAGICS
    ]
    sound = [index for index in possible if not module.is_doubtful(index)]
    return sound if any(not module.statements[index].is_stub for index in sound) else possible
