"""Reads what `sam build` made: each function's code and layers."""

from dataclasses import dataclass
from pathlib import Path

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
    return [
        BuiltFunction(
            name=name,
            handler=resource["Properties"]["Handler"],
            code=(build / resource["Properties"]["CodeUri"]).resolve(strict=True),
            layers=tuple(
                (build / resources[layer["Ref"]]["Properties"]["ContentUri"]).resolve(strict=True)
                for layer in global_layers + resource["Properties"].get("Layers", [])
            ),
        )
        for name, resource in resources.items()
        if resource["Type"] == "AWS::Serverless::Function"
    ]
