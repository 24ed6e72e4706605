"""The sentences that tell a student which cells matter to a graded function."""

import sys
from collections.abc import Iterator

from nmtcourse.checking.extraction.needs import Needs, definitions
from nmtcourse.checking.extraction.parsing import Broken
from nmtcourse.checking.extraction.project import Module
from nmtcourse.checking.extraction.setters import DISCARDING_MAGICS, Setters
from nmtcourse.checking.extraction.statements import Statement, StatementKind

# A notebook that calls one of these behaves otherwise than the checks, which never do.
_SETTINGS = {
    *("set_grad_enabled", "set_default_device", "set_default_dtype", "set_default_tensor_type"),
    *("__enter__", "chdir", "seterr", "setrecursionlimit"),
}
_PYTHON = f"Python {sys.version_info.major}.{sys.version_info.minor}"


def why_missing(setters: Setters, name: str) -> str:
    """Why a graded name for which no answer was found is more than a blank stub."""
    main = setters.project.main
    if reasons := list(_left_out(setters, main, name, after=-1)):
        return reasons[-1]
    binders = setters.direct(main).get(name, [])
    if any(main.statements[index].is_stub for index in binders):
        return ""
    if binders:
        quote = main.quote(binders[-1])
        return f"`{name}` is never defined as your own function. It is set in {quote}"
    message = (
        f"`{name}` is never defined. It has to be a top-level function or class of exactly that "
        "name, in a code cell; check that you saved before handing in."
    )
    for index, statement in enumerate(main.statements):
        if statement.error and name in statement.error.text:
            return f"{message} There is {_syntax_error(main, index, statement.error)}"
    return message


def notices(setters: Setters, name: str, graded_index: int) -> Iterator[str]:
    """Which of several definitions is the one that is graded."""
    main = setters.project.main
    graded = main.place(graded_index)
    others = [i for i in definitions(setters, name)[0] if main.top(i) != main.top(graded_index)]
    if others:
        yield (
            f"`{name}` is defined more than once. The last definition is graded, which is in "
            f"{graded}. The one before it is in {main.place(others[-1])}."
        )
    for reason in _left_out(setters, main, name, after=graded_index):
        yield f"{reason}\nThe grader used the `{name}` of {graded}."


def remarks(setters: Setters, name: str, needs: Needs) -> Iterator[str]:
    """What may explain why the function fails."""
    main = setters.project.main
    yield from _skipped(setters, needs)
    for (module, other), chosen in needs.variables.items():
        if module is not main or other not in setters.graded:
            yield from _left_out(setters, module, other, after=max(chosen, default=-1))
    for module, index in needs.places:
        statement = module.statements[index]
        if statement.leftover_raise:
            yield _leftover_raise(module, index)
        for read in sorted(statement.names.later.reads - set(setters.graded)):
            for setter in needs.variables.get((module, read), [])[:1]:
                if _is_an_experiments(setters, module, read, module.statements[setter]):
                    yield (
                        f"{_subject(module, index)} ({module.place(index)}) reads the "
                        f"notebook-wide `{read}` ({module.place(setter)}). The checks do not set "
                        f"`{read}`: they give your function its arguments and nothing else."
                    )
    last = max(needs.variables[main, name])
    for index in setters.direct(main).get(name, []):
        if index > last and not main.statements[index].is_stub:
            yield (
                f"The grader used your `{name}` of {main.place(last)}, and not what is given that "
                f"name in {main.quote(index)}"
            )


def _skipped(setters: Setters, needs: Needs) -> Iterator[str]:
    """The statements that were not run, and that no name leads to, but that may matter."""
    main = setters.project.main
    for index, statement in enumerate(main.statements):
        if statement.runs in setters.project.absent:
            yield (
                f"The grader skipped {main.quote(index)}\nThat file was not handed in. Upload the "
                "exported zip: grader.export() makes it, and it holds that file."
            )
        is_simple, now = (
            statement.kind in (StatementKind.OTHER, StatementKind.ASSIGNMENT),
            statement.names.now,
        )
        if is_simple and _SETTINGS & (now.words | now.calls) and (main, index) not in needs.places:
            yield (
                f"The grader skipped {main.quote(index)}\nThe checks call your function with the "
                "usual settings. If it needs this one, set it inside the function."
            )


def _is_an_experiments(setters: Setters, module: Module, name: str, made: Statement) -> bool:
    """Whether a variable holds what the checks bring themselves: a device, a model or an input."""
    now, direct = made.names.now, setters.direct(module)
    if made.kind is not StatementKind.ASSIGNMENT or not now.calls:
        return False
    imports = (module.statements[i].names.now.imports for c in now.calls for i in direct.get(c, []))
    uses = (s.names.now for s in module.statements if s.names.now.calls & {*setters.graded})
    return (
        bool(now.words & {"cuda", "device"})
        or any(path.startswith(("nmtcourse", "courselib")) for paths in imports for path in paths)
        or any(name in use.arguments for use in uses)
    )


def later_change(name: str, main: Module, index: int, changed: list[str]) -> str:
    what = " and ".join(f"`{other}`" for other in changed[:3]) or "something"
    return f"`{name}` needs {what}, which you change further down, in {main.quote(index)}"


def reading_note(name: str, change: str) -> str:
    return (
        f"{change}\n`{name}` does better without that change, so it is graded as it stood before "
        "it. After Run All, your notebook has the changed version."
    )


def flags(needs: Needs, setters: Setters) -> Iterator[str]:
    """For the staff: a statement that sets something needed, and that only a newer Python reads."""
    for module, name in needs.variables:
        for index in setters.left_out[module, name]:
            if (error := module.statements[index].error) and error.is_too_new:
                yield (
                    f"The code in {module.place(index)} needs a newer Python than the grader's "
                    f"{_PYTHON}. Grade it again with a newer one."
                )


def _left_out(setters: Setters, module: Module, name: str, after: int) -> Iterator[str]:
    """Why the statements below `after` that would set the name do not count."""
    hidden = [i for i in setters.direct(module).get(name, []) if module.statements[i].is_stub]
    for index in sorted({*setters.left_out[module, name], *hidden}):
        statement, origin = module.statements[index], module.origins[index]
        if index <= after or (statement.is_stub and not statement.leftover_raise):
            continue
        where = f"`{name}` is set in {module.place(index)}"
        if origin.magic in DISCARDING_MAGICS or (origin.magic and not statement.error):
            yield (
                f"{where}, but that cell starts with `%%{origin.magic}`, so the notebook does not "
                f"keep what it defines. Delete the `%%{origin.magic}` line."
            )
        elif statement.error:
            yield f"`{name}` has {_syntax_error(module, index, statement.error)}"
        elif statement.leftover_raise:
            yield _leftover_raise(module, index)
        elif origin.error:
            cause = _syntax_error(module, index, origin.error)
            yield f"{where}, but Jupyter runs none of that cell, because of {cause}"


def _syntax_error(module: Module, index: int, error: Broken) -> str:
    quote = module.quote(index, error.line)
    if error.is_too_new:
        return f"syntax that is too new for the grader's {_PYTHON} in {quote}\nTell your teacher."
    return f"a syntax error in {quote}\nPython says: {error.message}."


def _leftover_raise(module: Module, index: int) -> str:
    place = module.origins[index].source.place(module.statements[index].leftover_raise)
    return (
        f"{_subject(module, index)} still has `raise NotImplementedError` in {place}, so the code "
        "below that line never runs. Delete the `raise` above your code."
    )


def _subject(module: Module, index: int) -> str:
    names = sorted(module.statements[index].names.now.binds)
    return f"`{names[0]}`" if names else "A function"
