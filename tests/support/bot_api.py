"""The Bot API for tests: a bare client, and checks against a copy of the reference.

The copy is `api.min.json` from PaulSonOfLars/telegram-bot-api-spec. Set BOT_API_SPEC to its path.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

import httpx
import pytest

from clipferry_ops.simulator import Upload

_DEFAULT_PATH = Path(__file__).resolve().parents[3] / "shared" / "data" / "bot-api.json"
_PLAIN_TYPES = {
    "Boolean": (bool,),
    "Float": (int, float),
    "InputFile": (Upload,),
    "Integer": (int,),
    "String": (str,),
}
# The field that tells a union's members apart has its value only in its description.
_FIXED_VALUE = re.compile(r'(?:, must be (\w+)|, always "(\w+)")\.?$')


class BareBot:
    """Calls the simulator with none of the product's code in between."""

    def __init__(self, simulator):
        self.base_url = f"{simulator.url}/bot{simulator.token}"

    def call(self, method, chat=None, files=None, **params):
        """Telegram's whole answer. With `files` the call is multipart, otherwise JSON."""
        if chat:
            params["chat_id"] = chat.id
        form = {name: v if isinstance(v, str) else json.dumps(v) for name, v in params.items()}
        body = {"data": form, "files": files} if files else {"json": params}
        # Plain HTTP needs no certificates, and loading them takes longer than the call.
        return httpx.post(f"{self.base_url}/{method}", **body, verify=False, timeout=30).json()

    def result(self, method, chat=None, **params):
        answer = self.call(method, chat, **params)
        assert answer["ok"], answer
        return answer["result"]

    def refusal(self, method, chat=None, **params):
        answer = self.call(method, chat, **params)
        assert not answer["ok"], answer
        return f"{answer['error_code']} {answer['description']}"


def spec_path():
    return Path(os.environ.get("BOT_API_SPEC", _DEFAULT_PATH))


@cache
def spec():
    """The reference. Skips the calling test where it is absent."""
    if not spec_path().exists():
        pytest.skip("No copy of the Bot API reference: set BOT_API_SPEC to its path")
    return json.loads(spec_path().read_text(encoding="utf-8"))


def problems_with_call(call):
    method = spec()["methods"].get(call.method)
    if method is None:
        return [f"{call.method}: unknown method"]
    # A file that attach:// refers to may have any name. Every other is a parameter.
    attached = set(re.findall(r'"attach://([^"]+)"', json.dumps(call.params)))
    files = {name: upload for name, upload in call.uploads.items() if name not in attached}
    problems = _field_problems(call.params | files, method, call.method)
    missing = sorted(attached - call.uploads.keys())
    return problems + [f"{call.method}: attach://{name} has no file" for name in missing]


def problems_with_answer(call):
    """What is wrong with the result that a successful call was given."""
    returns = spec()["methods"][call.method]["returns"]
    return _union_problems(call.answer["result"], returns, f"{call.method}()")


def problems_with_value(value, type_name):
    return _union_problems(value, [type_name], type_name)


def _union_problems(value, type_names, where):
    prefix = "Array of "
    if isinstance(value, list) and all(name.startswith(prefix) for name in type_names):
        item_types = [name.removeprefix(prefix) for name in type_names]
        return [
            problem
            for index, item in enumerate(value)
            for problem in _union_problems(item, item_types, f"{where}[{index}]")
        ]
    # The member that fits best is the one that was meant.
    return min((_problems(value, name, where) for name in type_names), key=_distance)


def _distance(problems):
    return sum(": must be " in problem for problem in problems), len(problems)


def _problems(value, type_name, where):
    wrong_type = [f"{where}: expected {type_name}, got {type(value).__name__}"]
    if type_name in _PLAIN_TYPES:
        return [] if type(value) in _PLAIN_TYPES[type_name] else wrong_type
    if type_name.startswith("Array of "):
        return _union_problems(value, [type_name], where) if isinstance(value, list) else wrong_type
    definition = spec()["types"][type_name]
    if "subtypes" in definition:
        return _union_problems(value, definition["subtypes"], where)
    return _field_problems(value, definition, where) if isinstance(value, dict) else wrong_type


def _field_problems(value, definition, where):
    fields = {field["name"]: field for field in definition.get("fields", ())}
    problems = [f"{where}.{name}: unknown field" for name in value if name not in fields]
    for name, field in fields.items():
        if name in value:
            problems += _union_problems(value[name], field["types"], f"{where}.{name}")
            fixed = _FIXED_VALUE.search(field["description"])
            if fixed and name in {"type", "status"} and value[name] != fixed[fixed.lastindex]:
                problems.append(f"{where}.{name}: must be {fixed[fixed.lastindex]}")
        elif field["required"]:
            problems.append(f"{where}.{name}: required")
    return problems
