"""Reads `template.yaml` as CloudFormation would, as far as the local stack needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import yaml

_NO_VALUE = object()


class TemplateError(Exception):
    """A parameter is wrong, or the template uses something that we cannot read."""


def template_path() -> Path:
    packaged = Path(__file__).with_name("template.yaml")
    return packaged if packaged.exists() else Path(__file__).parents[2] / "template.yaml"


@dataclass(frozen=True)
class Template:
    path: Path
    document: Mapping[str, Any]
    parameters: Mapping[str, str]
    # What only a running stack knows, by name: `AWS::Region`, `Table`, `Table.Arn`.
    references: Mapping[str, str] = field(default_factory=lambda: {"AWS::Region": "us-east-1"})
    chosen: frozenset[str] = frozenset()  # The parameters that were not left at their defaults.

    @classmethod
    def load(cls, path: Path | None = None, overrides: Mapping[str, str] | None = None) -> Self:
        path = path or template_path()
        document = _parse(path.read_bytes())
        parameters = _check_parameters(document, overrides or {})
        return cls(path, document, parameters, chosen=frozenset(overrides or {}))

    def with_parameters(self, overrides: Mapping[str, str]) -> Self:
        parameters = _check_parameters(self.document, {**self.parameters, **overrides})
        return replace(self, parameters=parameters, chosen=self.chosen.union(overrides))

    def with_defaults(self, defaults: Mapping[str, str]) -> Self:
        """Sets those of the parameters that nobody has chosen."""
        return self.with_parameters({key: defaults[key] for key in defaults.keys() - self.chosen})

    def with_references(self, references: Mapping[str, str]) -> Self:
        return replace(self, references={**self.references, **references})

    def resources(self, kind: str) -> dict[str, dict[str, Any]]:
        """The unresolved properties of each resource of a type whose condition holds."""
        defaults = self.document.get("Globals", {}).get(kind.removeprefix("AWS::Serverless::"), {})
        return {
            logical_id: _merge(defaults, resource.get("Properties", {}))
            for logical_id, resource in self.document["Resources"].items()
            if resource["Type"] == kind
            and ("Condition" not in resource or self._holds(resource["Condition"]))
        }

    def resolve(self, node: Any) -> Any:
        """Works out every intrinsic function in a part of the template."""
        if isinstance(node, list):
            return [value for value in map(self.resolve, node) if value is not _NO_VALUE]
        if not isinstance(node, dict):
            return node
        if len(node) == 1 and ((name := next(iter(node))) == "Ref" or name.startswith("Fn::")):
            return self._call(name.removeprefix("Fn::"), node[name])
        resolved = {key: self.resolve(value) for key, value in node.items()}
        return {key: value for key, value in resolved.items() if value is not _NO_VALUE}

    def _call(self, function: str, argument: Any) -> Any:
        if function == "If":  # The branch not taken may refer to something that does not exist.
            condition, if_true, if_false = argument
            return self.resolve(if_true if self._holds(condition) else if_false)
        match function, self.resolve(argument):
            case "Ref", "AWS::NoValue":
                return _NO_VALUE
            case "Ref" | "GetAtt", str(name):
                return self._look_up(name)
            case "GetAtt", [resource, attribute]:
                return self._look_up(f"{resource}.{attribute}")
            case "Sub", str(text):
                return self._substitute(text)
            case "Sub", [text, variables]:
                return self.with_references(variables)._substitute(text)
            case "FindInMap", [mapping, row, column]:
                return self.document["Mappings"][mapping][row][column]
            case "Equals", [left, right]:
                return as_text(left) == as_text(right)
            case "Not", [condition]:
                return not condition
            case "And", conditions:
                return all(conditions)
            case "Or", conditions:
                return any(conditions)
            case "Condition", str(name):
                return self._holds(name)
            case "Join", [separator, parts]:
                return separator.join(map(as_text, parts))
        raise TemplateError(f"The local stack cannot read this use of Fn::{function}.")

    def _holds(self, condition: str) -> bool:
        return bool(self.resolve(self.document["Conditions"][condition]))

    def _look_up(self, name: str) -> str:
        known = {**self.parameters, **self.references}
        if name not in known:
            raise TemplateError(f"The template refers to {name}, which the local stack lacks.")
        return known[name]

    def _substitute(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            is_escaped, name = found.groups()
            return f"${{{name}}}" if is_escaped else as_text(self._look_up(name))

        return re.sub(r"\$\{(!?)([^}]+)\}", value, text)


def as_text(value: object) -> str:
    """A YAML scalar as CloudFormation spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _merge(default: Any, own: Any) -> Any:
    """SAM's rule for Globals: maps merge, lists add up, and anything else is replaced."""
    if isinstance(default, list) and isinstance(own, list):
        return default + own
    if _is_map(default) and _is_map(own):
        return default | {key: _merge(default.get(key), value) for key, value in own.items()}
    return own


def _is_map(node: Any) -> bool:
    return isinstance(node, dict) and not any(k == "Ref" or k.startswith("Fn::") for k in node)


def _check_parameters(document: Mapping[str, Any], given: Mapping[str, str]) -> dict[str, str]:
    declared = document.get("Parameters", {})
    if unknown := sorted(given.keys() - declared.keys()):
        raise TemplateError(
            f"There is no parameter {unknown[0]!r}. The parameters are {', '.join(declared)}."
        )
    values = {}
    for name, rules in declared.items():
        if name not in given and "Default" not in rules:
            raise TemplateError(f"{name} needs a value.")
        values[name] = as_text(given.get(name, rules.get("Default")))
        if fault := _fault(values[name], rules):
            raise TemplateError(f"{name} {rules.get('ConstraintDescription', fault)}.")
    return values


def _fault(value: str, rules: Mapping[str, Any]) -> str | None:
    allowed = [as_text(choice) for choice in rules.get("AllowedValues", [])]
    if allowed and value not in allowed:
        return f"must be one of {', '.join(allowed)}"
    if "AllowedPattern" in rules and not re.fullmatch(rules["AllowedPattern"], value, re.ASCII):
        return f"must match {rules['AllowedPattern']}"
    if rules["Type"] == "Number":
        # CloudFormation also takes fractions, but each of our numbers counts something.
        if not re.fullmatch(r"-?[0-9]{1,18}", value):
            return "must be a whole number"
        size, least, most, unit = int(value), rules.get("MinValue"), rules.get("MaxValue"), ""
    else:
        size, least, most = len(value), rules.get("MinLength"), rules.get("MaxLength")
        unit = " characters long"
    if least is not None and size < least:
        return f"must be at least {least}{unit}"
    if most is not None and size > most:
        return f"must be at most {most}{unit}"
    return None


# libyaml reads the template about ten times as fast, but PyYAML can be built without it.
class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads `!Sub x` as its long form, `{"Fn::Sub": x}`."""


@lru_cache(maxsize=1)  # One command may load the template several times.
def _parse(text: bytes) -> Any:
    return yaml.load(text, _Loader)


def _long_form(loader: _Loader, tag: str, node: Any) -> dict[str, Any]:
    name = tag if tag == "Ref" else f"Fn::{tag}"
    if isinstance(node, yaml.SequenceNode):
        return {name: loader.construct_sequence(node, deep=True)}
    if isinstance(node, yaml.MappingNode):
        return {name: loader.construct_mapping(node, deep=True)}
    return {name: loader.construct_scalar(node)}


yaml.add_multi_constructor("!", _long_form, _Loader)
