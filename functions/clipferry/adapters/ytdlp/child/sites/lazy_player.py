"""Rewrites YouTube's preprocessed player so that QuickJS compiles only the functions that run.

Most of a cached solve goes on compiling some 10,000 functions, of which a challenge calls a few
hundred. QuickJS cannot defer that itself, and its command-line program cannot save bytecode.
"""

import json
import re

# The solver indents the player by two spaces a level, and these are its outermost functions.
_FUNCTION = re.compile(r"^(  [\w$.]+ = )(function \(.*\) \{\n(?:   .*\n)+  \});$", re.MULTILINE)
# A direct eval sees the player's variables. It has a function of its own, because QuickJS copies
# the list of those variables into every closure that contains an eval.
_HELPERS = """\
  function _compile(_source) { return eval(`(${_source})`); }
  function _lazy(_source) {
    var _compiled;
    return function () { return (_compiled ??= _compile(_source)).apply(this, arguments); };
  }
"""


def with_lazy_functions(player: str) -> str:
    """A player in another layout may come out broken, so the result must be tried before use."""
    if (first := _FUNCTION.search(player)) is None:
        return player
    rest = _FUNCTION.sub(lambda it: f"{it[1]}_lazy({json.dumps(it[2])});", player[first.start() :])
    return player[: first.start()] + _HELPERS + rest
