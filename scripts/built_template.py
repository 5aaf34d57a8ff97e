"""Reads what `sam build` made: each function's code and layers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

BUILD_FOLDER = Path(".aws-sam/build")


@dataclass(frozen=True)
class BuiltFunction:
    name: str
    handler: str
    code: Path
    layers: tuple[Path, ...]


def built_functions(build: Path) -> list[BuiltFunction]:
    template = yaml.safe_load((build / "template.yaml").read_bytes())
    resources = template["Resources"]
    # SAM adds a function's own layers to the global ones; it does not replace them.
    global_layers = template.get("Globals", {}).get("Function", {}).get("Layers", [])

    def built(name: str, properties: dict[str, Any], code: str, layers: list[Any]) -> BuiltFunction:
        layer_ids = [layer["Ref"] for layer in layers + properties.get("Layers", [])]
        folders = [resources[layer_id]["Properties"]["ContentUri"] for layer_id in layer_ids]
        return BuiltFunction(
            name=name,
            handler=properties["Handler"],
            code=(build / properties[code]).resolve(strict=True),
            layers=tuple((build / folder).resolve(strict=True) for folder in folders),
        )

    kinds = {
        "AWS::Serverless::Function": ("CodeUri", global_layers),
        "AWS::Lambda::Function": ("Code", []),
    }
    return [
        built(name, resource["Properties"], *kinds[resource["Type"]])
        for name, resource in resources.items()
        if resource["Type"] in kinds
    ]
