"""Mechanical changes to a solution, one at a time, made by cosmic-ray's operators."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from nmtcourse.errors import InputError


@dataclass(frozen=True)
class Mutant:
    """A module with one line changed. Mutants are equal wherever in the file that line is."""

    function: str  # The top-level definition that holds the line; empty outside any.
    before: str
    after: str
    line_number: int = field(default=0, compare=False)
    source: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.function}: `{self.before}` became `{self.after}`"


def mutants_of(source: str) -> list[Mutant]:
    """Each different program that one mutation makes of `source`, from the top down.

    Left out are changes that are not Python, and changes to annotations, which never run.
    """
    seen = {_program(source)}
    mutants = []
    for mutated in _mutations(source):
        try:
            program = _program(mutated)
        except SyntaxError:
            continue
        if program not in seen:
            seen.add(program)
            mutants.append(_described(source, mutated))
    return sorted(mutants, key=lambda mutant: (mutant.line_number, mutant.after))


def _mutations(source: str) -> Iterator[str]:
    try:
        from cosmic_ray import plugins
        from cosmic_ray.ast import ast_nodes, get_ast
        from cosmic_ray.mutating import mutate_code
    except ImportError as error:
        raise InputError(
            "Auditing mutants needs cosmic-ray. Install it with: pip install 'cosmic-ray>=8.4,<9'"
        ) from error

    nodes = list(ast_nodes(get_ast(source)))
    for kind in map(plugins.get_operator, plugins.operator_names()):
        if kind.arguments():  # These must be told which variables to tamper with.
            continue
        places = [place for node in nodes for place in kind().mutation_positions(node)]
        for occurrence in range(len(places)):
            yield mutate_code(source, kind(), occurrence)


def _program(source: str) -> str:
    """What `source` does, as text that its layout and annotations have no part in."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for name in ("annotation", "returns"):
            if hasattr(node, name):
                setattr(node, name, None)
    return ast.dump(tree)


def _described(source: str, mutated: str) -> Mutant:
    before, after = _code_lines(source), _code_lines(mutated)
    changes = SequenceMatcher(a=before, b=after, autojunk=False).get_opcodes()
    _, start, end, new_start, new_end = next(change for change in changes if change[0] != "equal")
    return Mutant(
        function=_definition_at(source, start + 1),
        before=" ".join(before[start:end]),
        after=" ".join(after[new_start:new_end]),
        line_number=start + 1,
        source=mutated,
    )


def _code_lines(source: str) -> list[str]:
    """The lines without their indentation and trailing comments."""
    return [" ".join(line.partition("  # ")[0].split()) for line in source.splitlines()]


def _definition_at(source: str, line_number: int) -> str:
    for node in ast.parse(source).body:
        if line_number <= (node.end_lineno or 0):
            return getattr(node, "name", "")
    return ""
