import re
from pathlib import Path

from clipferry_ops.template import Template

PAGE = Path(__file__).parents[2] / "docs/configuration.md"


def test_every_parameter_is_documented_with_its_default():
    rows = re.findall(r"^\| `([A-Z]\w+)` \|([^|]*)\|", PAGE.read_text(), re.MULTILINE)
    documented = {name: default.strip(" `").replace(",", "") for name, default in rows}
    assert documented == dict(Template.load().parameters)
