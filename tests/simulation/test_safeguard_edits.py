"""The edits that remove safeguards survive a renaming, and fail clearly where they do not fit."""

import ast
import runpy

import pytest

from tests.simulation.faults.safeguards import SAFEGUARDS
from tests.simulation.faults.syntax import FunctionTree, SelectionError, condition, node

# Where each kind of node keeps a name that may be local.
NAME_FIELDS = {ast.Name: "id", ast.arg: "arg", ast.ExceptHandler: "name", ast.FunctionDef: "name"}
DOOR = """
class Door:
    def {method}(self):
        return True

def enter(door):
    if door.{method}():
        return "refused"
    return "entered"

check = Door.{method}
"""


def local_names(root):
    bindings = [
        it
        for it in ast.walk(root)
        if type(it) in NAME_FIELDS and not isinstance(getattr(it, "ctx", None), ast.Load)
    ]
    return sorted({getattr(it, NAME_FIELDS[type(it)]) for it in bindings} - {None})


def renamed(root, new_names):
    """The function with these names, as if read from a file with no comments and a new layout."""
    for it in ast.walk(root):
        if field := NAME_FIELDS.get(type(it)):
            setattr(it, field, new_names.get(getattr(it, field), getattr(it, field)))
        elif isinstance(it, ast.Nonlocal):
            it.names = [new_names[name] for name in it.names]
    return ast.parse(ast.unparse(root)).body[0]


def load_door(folder, method):
    path = folder / "door.py"
    path.write_text(DOOR.format(method=method))
    return runpy.run_path(str(path))


@pytest.mark.parametrize("safeguard", SAFEGUARDS, ids=lambda it: it.name)
def test_an_edit_is_the_same_after_every_local_is_renamed(safeguard):
    edited_first, renamed_first = FunctionTree(safeguard.function), FunctionTree(safeguard.function)
    new_names = {name: f"local_{n}" for n, name in enumerate(local_names(edited_first.root))}
    renamed_first.root = renamed(renamed_first.root, new_names)
    unedited = ast.unparse(renamed_first.root)

    safeguard.edit(edited_first)
    safeguard.edit(renamed_first)

    assert ast.unparse(renamed_first.root) == ast.unparse(renamed(edited_first.root, new_names))
    assert ast.unparse(renamed_first.root) != unedited


@pytest.mark.parametrize("method", ["is_locked", "is_shut"])
def test_a_selector_follows_a_method_under_any_name(tmp_path, method):
    module = load_door(tmp_path, method)
    enter, door = module["enter"], module["Door"]()
    tree = FunctionTree(enter)

    tree.replace(tree.one(condition(module["check"])), "False")

    with tree.installed():
        assert enter(door) == "entered"
    assert enter(door) == "refused"


def test_a_selector_that_matches_nothing_says_what_it_sought(tmp_path):
    module = load_door(tmp_path, "is_locked")
    message = "enter must have exactly one Raise with use of 'Door.is_locked', but has 0"

    with pytest.raises(SelectionError, match=message):
        FunctionTree(module["enter"]).one(node(ast.Raise, module["check"]))


def test_a_selector_that_matches_several_nodes_lists_them(tmp_path):
    with pytest.raises(SelectionError, match="exactly one Return, but has 2") as failure:
        FunctionTree(load_door(tmp_path, "is_locked")["enter"]).one(node(ast.Return))

    assert "line 8: return 'refused'\n  line 9: return 'entered'" in str(failure.value)
