"""From a file to the program that defines its graded functions, without running any of it."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from nmtcourse.checking.extraction import explaining
from nmtcourse.checking.extraction.documents import Document, read_bytes, read_document
from nmtcourse.checking.extraction.needs import Needs, definitions
from nmtcourse.checking.extraction.program import MAIN, Block, Modules, Program, Step
from nmtcourse.checking.extraction.project import Module, Project, SideFiles
from nmtcourse.checking.extraction.setters import Setters
from nmtcourse.checking.extraction.statements import StatementKind, pruned
from nmtcourse.checking.extraction.usage import Effect

MOST_READINGS = 6
_MOST_CHANGES = 40  # How far back from the end to look for readings.
_MOST_REMARKS = 4
_PACKAGE_DEPTH = 3


def extract_file(path: Path, graded: Sequence[str], label: str = "") -> Program:
    """Extract a notebook or a script, which may import or `%run` the files beside it."""
    beside = {
        file.relative_to(path.parent).as_posix(): functools.partial(read_bytes, file)
        for file in (*modules_in(path.parent), *path.parent.glob("*.ipynb"))
        if file != path
    }
    return extract(read_document(path.name, read_bytes(path)), graded, beside, label)


def extract_source(text: str, graded: Sequence[str], name: str = "solution.py") -> Program:
    return extract(Document.script(name, text), graded)


def source_for(text: str, names: Sequence[str]) -> str:
    """A module that holds only the statements of the module `text` that `names` need."""
    program = extract_source(text, names)
    trees = {name: ast.parse(source.python) for name, source in program.sources.items()}
    parts = ["from __future__ import annotations"]  # What annotations name is not kept.
    for block in program.modules[MAIN]:
        kept = {(step.line, step.column) for step in block.steps}
        parts += map(ast.unparse, pruned(trees[block.filename].body, kept))
    return "\n".join(parts) + "\n"


def modules_in(folder: Path, depth: int = _PACKAGE_DEPTH) -> Iterator[Path]:
    """The Python files in `folder` and in its packages. Links are not followed."""
    yield from sorted(path for path in folder.glob("*.py") if not path.is_symlink())
    for marker in sorted(folder.glob("*/__init__.py")) if depth else ():
        if not marker.parent.is_symlink():
            yield from modules_in(marker.parent, depth - 1)


def extract(
    document: Document, graded: Sequence[str], beside: SideFiles | None = None, label: str = ""
) -> Program:
    """`label` goes before "cell 7". Raises InputError for a document that is past a limit."""
    setters = Setters(Project(document, beside or {}, label), frozenset(graded))
    main = setters.project.main
    program = Program(list(graded))
    needs = {name: Needs(setters, name, len(main.statements)) for name in graded}
    for name, needed in needs.items():
        program.uses[name] = [o for o in graded if o != name and _uses(needed, o, needs[o], main)]
        program.flags.extend({*explaining.flags(needed, setters)} - {*program.flags})
        own, others = definitions(setters, name)
        stores = (i for m, i, how in setters.changers[main, name] if how is Effect.STORE)
        patched = [index for index in stores if (main, index) in needed.places]
        if own or others or patched:
            remade = [i for i in others if name not in main.statements[i].names.now.reads]
            _explain(program, setters, name, needed, max(own or remade or others or patched))
        elif reason := explaining.why_missing(setters, name):
            program.missing[name] = reason
        else:
            program.stubs.append(name)
    program.modules.update(_plan(program, setters, needs))
    return program


def _uses(needs: Needs, other: str, others_needs: Needs, main: Module) -> bool:
    """Whether `other` is reached, by its own name or by the one that it is an alias of."""
    if (main, other) in needs.variables:
        return True
    for position, (module, index) in enumerate(others_needs.places):
        statement = module.statements[index]
        if statement.kind is StatementKind.DEFINITION or statement.names.now.calls:
            is_original = position > 0 and statement.kind is StatementKind.DEFINITION
            return is_original and (module, index) in needs.places
    return False


def _explain(program: Program, setters: Setters, name: str, needs: Needs, start: int) -> None:
    """Add the readings and the sentences of the function that is defined at `start`."""
    readings = _readings(setters, name, needs, start)
    for earlier, change in readings:
        plan = _plan(program, setters, {name: earlier})
        program.earlier.setdefault(name, []).append((plan, explaining.reading_note(name, change)))
    changes = [change for _, change in readings[:1]]
    remarks = dict.fromkeys([*explaining.remarks(setters, name, needs), *changes])
    if remarks:
        program.remarks[name] = list(islice(remarks, _MOST_REMARKS))
    if notices := list(explaining.notices(setters, name, start)):
        program.notices[name] = notices[:_MOST_REMARKS]


def _readings(setters: Setters, name: str, needs: Needs, start: int) -> list[tuple[Needs, str]]:
    """What the function needed before each change below `start`, and a sentence on that change."""
    main = setters.project.main
    end, seen = len(main.statements), {_state(needs)}
    found: list[tuple[Needs, str, str]] = []
    for attempt in range(_MOST_CHANGES):
        below = [i for module, i in needs.places if module is main and start < i < end]
        if not below:
            break
        # The last attempt is for the function as it stood when it was defined.
        is_last = attempt == _MOST_CHANGES - 1 or setters.project.budget.steps.is_half_spent
        index = min(below) if is_last else max(below)
        end = main.top(index) if main.top(index) > start else index
        before = Needs(setters, name, start + 1 if is_last else end)
        if _state(before) not in seen:
            seen.add(_state(before))
            changed = needs.set_by(main, range(end, index + 1))
            index = next((i for i in below if i >= end and needs.set_by(main, [i])), index)
            change = explaining.later_change(name, main, index, changed)
            found.append((before, change, main.origins[index].filename))
        if is_last:
            break
        needs = before
    if len(found) > MOST_READINGS:  # Then only those between cells, and the first of all.
        by_cell = list({cell: (before, change, cell) for before, change, cell in found}.values())
        found = by_cell if len(by_cell) > 1 else found
        del found[MOST_READINGS - 1 : -1]
    return [(before, change) for before, change, _ in found]


def _state(needs: Needs) -> frozenset[object]:
    """What tells readings apart. To import a module again, or repeat a constant, is no change."""
    state: dict[object, object] = {}
    for module, index in sorted(needs.places, key=lambda place: place[1]):
        statement = module.statements[index]
        is_plain = statement.value and not statement.top
        for key in statement.names.now.binds if is_plain and statement.names.now.binds else [index]:
            state[module, statement.value if key == "*" else key] = statement.value
    return frozenset(state.items())


def _plan(program: Program, setters: Setters, needs: Mapping[str, Needs]) -> Modules:
    """The blocks to run for these functions. Their cells are added to the program."""
    project = setters.project
    alone = {name: Needs(setters, name, n.end, alone=True).places for name, n in needs.items()}
    plan: Modules = {}
    for module in {project.main: None} | {m: None for n in needs.values() for m in n.modules}:
        inside: dict[int, list[int]] = defaultdict(list)
        for index in sorted({i for n in needs.values() for m, i in n.places if m is module}):
            inside[module.top(index)].append(index)
        plan[module.name] = []
        if project.is_package(module.name) and module.name not in program.packages:
            program.packages.append(module.name)
        files = {project.paths.get(module.name, "")} & project.files_read
        for top in _in_order(module, list(inside), needs):
            origin = module.origins[top]
            program.sources[origin.filename] = origin.source
            files.add(origin.file)
            steps = [_step(module, index, needs) for index in inside[top]]
            part_of = [name for name in needs if (module, top) in alone[name]]
            block = Block(origin.filename, module.statements[top].lines, steps, part_of)
            plan[module.name].append(block)
        program.side_files.extend(sorted(files - {"", *program.side_files}))
    return plan


def _step(module: Module, index: int, needs: Mapping[str, Needs]) -> Step:
    place, statement = (module, index), module.statements[index]
    return Step(
        statement.line,
        statement.column,
        [name for name, needed in needs.items() if place in needed.places],
        sorted({name for needed in needs.values() for name in needed.defines.get(place, ())}),
        sorted({name for needed in needs.values() for name in needed.changes.get(place, ())}),
    )


def _in_order(module: Module, tops: list[int], needs: Mapping[str, Needs]) -> Iterator[int]:
    """The order of the file, except that what a statement cannot run without comes before it."""
    seen: set[int] = set()
    stack = [(top, False) for top in reversed(tops)]
    while stack:
        top, is_ready = stack.pop()
        if is_ready:
            yield top
        elif top not in seen:
            seen.add(top)
            waited = {i for n in needs.values() for i in n.waits_for.get((module, top), ())} - seen
            stack += [(top, True), *((other, False) for other in sorted(waited, reverse=True))]
