import pytest

from clipferry_ops.template import Template, TemplateError

TEXT = """
Parameters:
  Size: {Type: String, Default: big, AllowedValues: [big, small]}
  Count: {Type: Number, Default: 5, MinValue: 1, MaxValue: 9}
  Ids: {Type: String, Default: "", AllowedPattern: '\\d*', ConstraintDescription: must be digits}
  Name: {Type: String, Default: ab, MaxLength: 2}
Mappings:
  Limits: {big: {Most: 20}, small: {Most: 2}}
Conditions:
  IsBig: !Equals [!Ref Size, big]
  IsSmall: !Not [!Equals [!Ref Size, big]]
Globals:
  Function:
    Timeout: !Ref Count
    Layers: [shared]
    Environment: {Variables: {A: global, B: global}}
Resources:
  Function:
    Type: AWS::Serverless::Function
    Properties:
      Timeout: !FindInMap [Limits, !Ref Size, Most]
      Layers: [own]
      Reserved: !If [IsBig, 3, !Ref AWS::NoValue]
      Environment:
        Variables:
          B: !Sub "${Queue.Arn}/${Count}/${!Literal}"
          C: !Join ["-", [!GetAtt Queue.Arn, !Ref Count]]
  Extra: {Type: AWS::SQS::Queue, Condition: IsSmall}
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "template.yaml").write_text(TEXT)
    return lambda **overrides: Template.load(tmp_path / "template.yaml", overrides)


def function_of(template):
    properties = template.resources("AWS::Serverless::Function")["Function"]
    return template.with_references({"Queue.Arn": "arn"}).resolve(properties)


def test_a_function_gets_the_globals_and_its_intrinsics_worked_out(load):
    assert function_of(load()) == {
        "Timeout": 20,
        "Layers": ["shared", "own"],
        "Reserved": 3,
        "Environment": {"Variables": {"A": "global", "B": "arn/5/${Literal}", "C": "arn-5"}},
    }


def test_a_parameter_steers_mappings_conditions_and_resources(load):
    small = load(Size="small")

    assert function_of(small)["Timeout"] == 2
    assert "Reserved" not in function_of(small)
    assert list(small.resources("AWS::SQS::Queue")) == ["Extra"]
    assert load().resources("AWS::SQS::Queue") == {}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"size": "big"}, "no parameter 'size'. The parameters are Size, Count, Ids, Name"),
        ({"Size": "huge"}, "Size must be one of big, small"),
        ({"Count": "0"}, "Count must be at least 1"),
        ({"Count": "10"}, "Count must be at most 9"),
        ({"Count": "nan"}, "Count must be a whole number"),
        ({"Count": ""}, "Count must be a whole number"),
        ({"Ids": "1x"}, "Ids must be digits"),
        ({"Ids": "1\n"}, "Ids must be digits"),
        ({"Name": "abc"}, "Name must be at most 2 characters long"),
    ],
)
def test_a_bad_parameter_is_refused_with_its_rule(load, overrides, message):
    with pytest.raises(TemplateError, match=message):
        load(**overrides)


@pytest.mark.parametrize(
    ("node", "message"), [({"Ref": "Missing"}, "Missing"), ({"Fn::Base64": "x"}, "Fn::Base64")]
)
def test_what_cannot_be_worked_out_is_an_error_that_names_it(load, node, message):
    with pytest.raises(TemplateError, match=message):
        load().resolve(node)


def test_the_projects_own_template_is_found_and_its_defaults_pass_its_rules():
    assert Template.load().parameters["Access"] == "allowlist"
