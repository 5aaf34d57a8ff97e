"""Selects nodes in a function's syntax tree, and runs the function with an edited tree.

A selector is made of real objects, positions and kinds of node, and never of source text. So
comments, layout and local names do not matter to it, and a refactoring tool that renames a method
also renames the selector's reference to that method.
"""

import ast
from collections.abc import Callable
from contextlib import contextmanager
from enum import Enum
from inspect import getsourcefile, unwrap
from pathlib import Path
from types import CodeType
from typing import NamedTuple


class SelectionError(Exception):
    """A selector matches no node of a function, or several."""


class Selector(NamedTuple):
    description: str
    find: Callable[["FunctionTree"], list[ast.AST]]


class FunctionTree:
    """A function's syntax tree. Editing it changes nothing until it is installed."""

    def __init__(self, function):
        self.function = unwrap(function)
        self._path, code = getsourcefile(self.function), self.function.__code__
        self.root = next(
            it
            for it in ast.walk(ast.parse(Path(self._path).read_bytes()))
            if isinstance(it, ast.FunctionDef)
            and (it.decorator_list or [it])[0].lineno == code.co_firstlineno
        )

    def nodes(self, kind=ast.AST):
        """Only the body's nodes, so that no selector matches a parameter's annotation."""
        return [it for top in self.root.body for it in ast.walk(top) if isinstance(it, kind)]

    def parameter_name(self, position):
        """In a method, position 0 is `self`."""
        arguments = self.root.args
        return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs][position].arg

    def one(self, selector):
        found = selector.find(self)
        if len(found) != 1:
            lines = "".join(f"\n  line {it.lineno}: {ast.unparse(it)}" for it in found)
            raise SelectionError(
                f"{self.function.__module__}.{self.function.__qualname__} must have exactly one "
                f"{selector.description}, but has {len(found)}{lines}"
            )
        return found[0]

    def replace(self, old, source):
        """Puts the expression or the statements of `source` in the place of the node `old`."""
        parsed = ast.parse(source).body
        for new in (it for top in parsed for it in ast.walk(top)):
            ast.copy_location(new, old)  # A traceback then shows the line that was edited.

        class Replacer(ast.NodeTransformer):
            def visit(self, node):
                if node is not old:
                    return self.generic_visit(node)
                return parsed if isinstance(old, ast.stmt) else parsed[0].value

        Replacer().visit(self.root)

    @contextmanager
    def installed(self):
        """Swaps the function's code, so that it changes under every name that it has."""
        original = self.function.__code__
        module = compile(ast.Module([self.root], type_ignores=[]), self._path, "exec")
        self.function.__code__ = next(
            it
            for it in module.co_consts
            if isinstance(it, CodeType) and it.co_name == self.root.name
        )
        try:
            yield
        finally:
            self.function.__code__ = original


def use_of(target):
    """A mention of this function, class, method, property or enum member."""
    named = target.fget if isinstance(target, property) else target
    name = named.name if isinstance(named, Enum) else named.__name__

    def find(tree):
        scope = tree.function.__globals__
        names = [it for it in tree.nodes(ast.Name) if scope.get(it.id) is target]
        return names + [it for it in tree.nodes(ast.Attribute) if it.attr == name]

    return Selector(f"use of {getattr(named, '__qualname__', named)!r}", find)


def stored_field(name):
    """A read of a record's field. It has no object to refer to, but stored names never change."""
    return Selector(
        f"use of the field {name!r}",
        lambda tree: [it for it in tree.nodes(ast.Attribute) if it.attr == name],
    )


def parameter(position):
    return Selector(
        f"use of parameter {position}",
        lambda tree: [it for it in tree.nodes(ast.Name) if it.id == tree.parameter_name(position)],
    )


def caught(error):
    """A use of the variable in `except error as variable`."""

    def find(tree):
        handler = tree.one(node(ast.ExceptHandler, error))
        return [
            it for it in ast.walk(handler) if isinstance(it, ast.Name) and it.id == handler.name
        ]

    return Selector(f"use of the caught {error.__name__}", find)


def node(kind, *parts):
    """The innermost node of this kind that contains all the parts.

    A part is a selector, a kind of node, or an object to give to `use_of`.
    """
    selectors = [_as_selector(it) for it in parts]

    def find(tree):
        found = _containing(tree, tree.nodes(kind), selectors)
        return [it for it in found if set(ast.walk(it)).intersection(found) == {it}]

    return Selector(_describe(kind.__name__, selectors), find)


def condition(*parts):
    """The condition of an `if` statement, where the condition itself contains all the parts."""
    selectors = [_as_selector(it) for it in parts]
    return Selector(
        _describe("condition", selectors),
        lambda tree: _containing(tree, [it.test for it in tree.nodes(ast.If)], selectors),
    )


def guard_of(*parts):
    """The condition of the innermost `if` statement that contains all the parts."""
    statement = node(ast.If, *parts)
    return Selector(statement.description, lambda tree: [it.test for it in statement.find(tree)])


def inside(outer, inner):
    """What `inner` selects within the one node that `outer` selects."""

    def find(tree):
        region = set(ast.walk(tree.one(outer)))
        return [it for it in inner.find(tree) if it in region]

    return Selector(f"{inner.description} inside the {outer.description}", find)


def _as_selector(part):
    if isinstance(part, Selector):
        return part
    return node(part) if isinstance(part, type) and issubclass(part, ast.AST) else use_of(part)


def _containing(tree, candidates, selectors):
    wanted = [set(it.find(tree)) for it in selectors]
    return [it for it in candidates if all(each.intersection(ast.walk(it)) for each in wanted)]


def _describe(subject, selectors):
    parts = " and ".join(it.description for it in selectors)
    return f"{subject} with {parts}" if parts else subject
