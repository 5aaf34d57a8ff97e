"""The Bot API for tests: a bare client, and checks of calls and answers against the reference."""

import json
import re

import httpx

from clipferry_ops.simulator import Upload
from tests.support import bot_api_reference as reference
from tests.support.bot_api_reference import ARRAY

_PLAIN_TYPES = {
    "Boolean": (bool,),
    "Float": (int, float),
    "InputFile": (Upload,),
    "Integer": (int,),
    "String": (str,),
}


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


def problems_with_call(call):
    if call.method not in reference.method_names():
        return [f"{call.method}: unknown method"]
    # A file that attach:// refers to may have any name. Every other is a parameter.
    attached = set(re.findall(r'"attach://([^"]+)"', json.dumps(call.params)))
    files = {name: upload for name, upload in call.uploads.items() if name not in attached}
    problems = _field_problems(
        call.params | files, reference.parameters_of(call.method), call.method
    )
    missing = sorted(attached - call.uploads.keys())
    return problems + [f"{call.method}: attach://{name} has no file" for name in missing]


def problems_with_answer(call):
    """What is wrong with the result that a successful call was given."""
    returns = reference.results_of(call.method)
    return _union_problems(call.answer["result"], returns, f"{call.method}()")


def problems_with_value(value, type_name):
    return _union_problems(value, [type_name], type_name)


def _union_problems(value, type_names, where):
    if isinstance(value, list) and all(name.startswith(ARRAY) for name in type_names):
        item_types = [name.removeprefix(ARRAY) for name in type_names]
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
    if type_name.startswith(ARRAY):
        return _union_problems(value, [type_name], where) if isinstance(value, list) else wrong_type
    if members := reference.members_of(type_name):
        return _union_problems(value, members, where)
    if not isinstance(value, dict):
        return wrong_type
    return _field_problems(value, reference.fields_of(type_name), where)


def _field_problems(value, fields, where):
    problems = [f"{where}.{name}: unknown field" for name in value if name not in fields]
    for name, field in fields.items():
        if name in value:
            problems += _union_problems(value[name], field.types, f"{where}.{name}")
            if field.fixed_value not in (None, value[name]):
                problems.append(f"{where}.{name}: must be {field.fixed_value}")
        elif field.is_required:
            problems.append(f"{where}.{name}: required")
    return problems
