"""The numbers and rules of template.yaml that depend on one another."""

import json
import tomllib
from datetime import timedelta

import pytest

from clipferry.adapters.aws.bundles import PREFIX
from clipferry.domain.jobs.queue_messages import RECORD_LIFETIME
from clipferry.handlers.settings import DownloaderSettings
from clipferry_ops.local.schedules import ScheduleEvent
from clipferry_ops.template import Template, TemplateError

TEMPLATE = Template.load()
FUNCTIONS = TEMPLATE.resources("AWS::Serverless::Function")
QUEUES = TEMPLATE.resources("AWS::SQS::Queue")


def named(reference):
    """The logical id in a !GetAtt."""
    target = reference["Fn::GetAtt"]
    return target.split(".")[0] if isinstance(target, str) else target[0]


def sources(function):
    events = function.get("Events", {}).values()
    return [event["Properties"] for event in events if event["Type"] == "SQS"]


def statements(function):
    role = TEMPLATE.resources("AWS::IAM::Role")[named(FUNCTIONS[function]["Role"])]
    managed = TEMPLATE.resources("AWS::IAM::ManagedPolicy")
    attached = [it["Ref"] for it in role.get("ManagedPolicyArns", [])]
    # X-Ray has no resource to name, so the traces policy is not held to the rules below.
    policies = role["Policies"] + [managed[it] for it in attached if it != "TracesPolicy"]
    return [it for policy in policies for it in policy["PolicyDocument"]["Statement"]]


def maximum(scale, function):
    template = TEMPLATE.with_parameters({"Scale": scale})
    limits = [source["ScalingConfig"]["MaximumConcurrency"] for source in sources(function)]
    return sum(map(int, template.resolve(limits)))


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if sources(FUNCTIONS[name])])
def test_a_queue_fits_its_function(name):
    for source in sources(FUNCTIONS[name]):
        queue = QUEUES[named(source["Queue"])]
        dead_letters = QUEUES[named(queue["RedrivePolicy"]["deadLetterTargetArn"])]

        assert source["BatchSize"] == 1
        hidden, timeout = TEMPLATE.resolve([queue["VisibilityTimeout"], FUNCTIONS[name]["Timeout"]])
        assert int(hidden) >= int(timeout)
        assert queue["RedrivePolicy"]["maxReceiveCount"] == 1000
        assert (queue["FifoQueue"], dead_letters["FifoQueue"]) == (True, True)


def test_the_sender_is_never_throttled():
    sender = FUNCTIONS["SenderFunction"]
    assert TEMPLATE.resolve(sender["ReservedConcurrentExecutions"]) > maximum("standard", sender)


def test_small_fits_a_new_accounts_quota_and_leaves_ingress_a_slot():
    small = TEMPLATE.with_parameters({"Scale": "small"})
    for function in FUNCTIONS.values():
        reserved = function.keys() & {"ReservedConcurrentExecutions"}
        assert small.resolve({key: function[key] for key in reserved}) == {}
        assert int(small.resolve(function["MemorySize"])) <= 3008
    assert sum(maximum("small", function) for function in FUNCTIONS.values()) < 10


@pytest.mark.parametrize("cap_mb", [512, 1000, 1024, 3008, 10240])
def test_no_function_asks_for_more_memory_than_the_cap_and_the_downloader_gets_it(cap_mb):
    template = TEMPLATE.with_parameters({"MaxMemoryMb": str(cap_mb)})
    functions = FUNCTIONS | template.resources("AWS::Lambda::Function")
    sizes = {name: int(template.resolve(it["MemorySize"])) for name, it in functions.items()}

    assert max(sizes.values()) == sizes["DownloaderFunction"] == cap_mb


def test_records_and_blobs_outlive_the_messages_that_refer_to_them():
    kept = timedelta(seconds=max(queue["MessageRetentionPeriod"] for queue in QUEUES.values()))
    rules = TEMPLATE.resources("AWS::S3::Bucket")["Bucket"]["LifecycleConfiguration"]["Rules"]
    (rule,) = (rule for rule in rules if rule["Prefix"] == "blobs/")

    assert kept < min(RECORD_LIFETIME, timedelta(days=rule["ExpirationInDays"]))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_role_names_each_action_its_resource_and_its_purpose(name):
    for statement in statements(name):
        assert statement["Sid"]
        assert "*" not in json.dumps(statement["Action"])
        assert statement["Resource"] != "*"


def test_the_downloader_cannot_read_the_token_or_touch_other_records():
    granted = statements("DownloaderFunction")
    assert "bot-token" not in json.dumps(granted)
    (table,) = (it for it in granted if "dynamodb:PutItem" in it["Action"])
    keys = table["Condition"]["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]
    kinds = ["job", "link", "blob", "site", "login", "home", "trial", "bugs", "usage", "outage"]
    assert keys == [f"{it}#*" for it in (*kinds, "selftest")]
    assert "ssm:Put" not in json.dumps(granted)


def test_a_home_downloader_gets_the_functions_settings_but_not_its_private_sources():
    names = {it: it for it in ("Table", "Bucket", "AWS::StackName", *QUEUES)}
    template = TEMPLATE.with_references(names)
    (parameter,) = template.resources("AWS::SSM::Parameter").values()
    at_home = json.loads(template.resolve(parameter["Value"]))
    variables = FUNCTIONS["DownloaderFunction"]["Environment"]["Variables"]
    wanted = {it.alias for it in DownloaderSettings.model_fields.values()} - {"ALLOWED_SOURCES"}

    assert {it: at_home[it] for it in wanted} == template.resolve(
        {it: variables[it] for it in wanted}
    )
    assert "ALLOWED_SOURCES" not in at_home


def test_nothing_polls_or_watches_the_home_queue_so_it_costs_nothing_unused():
    assert "HomeQueue" not in [
        named(it["Queue"]) for each in FUNCTIONS.values() for it in sources(each)
    ]
    assert "Home" not in json.dumps(TEMPLATE.resources("AWS::CloudWatch::Alarm"))


def test_the_downloader_can_only_read_releases():
    granted = [it for it in statements("DownloaderFunction") if "release" in json.dumps(it)]
    assert [it["Action"] for it in granted] == ["dynamodb:GetItem", "s3:GetObject"]


def test_the_updater_reaches_only_releases_and_its_log():
    others = [it for it in statements("UpdaterFunction") if "release" not in json.dumps(it)]
    assert [it["Action"] for it in others] == [
        ["logs:CreateLogStream", "logs:PutLogEvents"],
        "s3:ListBucket",
    ]


def test_no_lifecycle_rule_expires_a_release():
    rules = TEMPLATE.resources("AWS::S3::Bucket")["Bucket"]["LifecycleConfiguration"]["Rules"]
    assert not [rule for rule in rules if PREFIX.startswith(rule.get("Prefix", ""))]


def test_the_updater_runs_every_five_minutes_and_ends_before_its_next_run():
    updater = FUNCTIONS["UpdaterFunction"]
    schedule = ScheduleEvent.read(updater["Events"]["Check"]["Properties"])
    assert updater["Timeout"] < schedule.period_seconds == 300


def test_a_local_default_turns_the_updater_off_unless_a_channel_was_chosen():
    def has_updater(template):
        local = template.with_defaults({"YtDlpUpdates": "off"})
        return "UpdaterFunction" in local.resources("AWS::Serverless::Function")

    assert not has_updater(TEMPLATE)
    assert has_updater(Template.load(overrides={"YtDlpUpdates": "stable"}))


@pytest.mark.parametrize("url", ["http://index.example/simple", "https://me:secret@index.example"])
def test_the_index_needs_https_and_holds_no_password(url):
    with pytest.raises(TemplateError, match="https address"):
        TEMPLATE.with_parameters({"PackageIndexUrl": url})


@pytest.mark.parametrize(
    ("environment", "kept"), [("default", []), ("dev", []), ("prod", ["Table"])]
)
def test_only_prod_keeps_anything_and_it_can_be_restored(environment, kept):
    config = tomllib.loads(TEMPLATE.path.with_name("samconfig.toml").read_text())
    pairs = config[environment]["deploy"]["parameters"].get("parameter_overrides", "").split()
    template = TEMPLATE.with_parameters(dict(pair.split("=") for pair in pairs))
    resources = template.document["Resources"]
    recovery = resources["Table"]["Properties"]["PointInTimeRecoverySpecification"]

    # A table that a failed first deploy has made holds nothing, and is not kept.
    keeping = {"DeletionPolicy": "RetainExceptOnCreate", "UpdateReplacePolicy": "Retain"}
    for policy, value in keeping.items():
        counts = template.resolve({name: it.get(policy) for name, it in resources.items()})
        left = {name: it for name, it in counts.items() if it not in (None, "Delete")}
        assert left == dict.fromkeys(kept, value)
    assert template.resolve(recovery) == {"PointInTimeRecoveryEnabled": bool(kept)}


def test_each_stack_uploads_its_builds_to_a_folder_of_its_own():
    config = tomllib.loads(TEMPLATE.path.with_name("samconfig.toml").read_text())
    for it in (config["default"], config["dev"], config["prod"]):
        assert it["deploy"]["parameters"]["s3_prefix"] == it["global"]["parameters"]["stack_name"]


def test_whatever_writes_to_the_bucket_is_deleted_before_it_is_emptied():
    writers = [it for it in TEMPLATE.document["Resources"].values() if "s3:PutObject" in str(it)]
    assert {it.get("DependsOn") for it in writers} == {"BucketEmptying"}


def test_a_budget_is_made_only_when_asked_for():
    assert not TEMPLATE.resources("AWS::Budgets::Budget")
    assert TEMPLATE.with_parameters({"MonthlyBudgetUsd": "5"}).resources("AWS::Budgets::Budget")


@pytest.mark.parametrize(
    ("region", "kind"),
    [
        ("us-east-1", "AWS::Budgets::Budget"),
        ("ap-south-1", "AWS::Budgets::Budget"),
        ("eu-north-1", "Custom::Budget"),
        ("a-new-region-1", "Custom::Budget"),
    ],
)
def test_each_region_gets_one_budget_of_a_type_that_it_has(region, kind):
    def kinds(dollars):
        template = TEMPLATE.with_references({"AWS::Region": region})
        template = template.with_parameters({"MonthlyBudgetUsd": dollars})
        return [it for it in ("AWS::Budgets::Budget", "Custom::Budget") if template.resources(it)]

    assert (kinds("5"), kinds("0")) == ([kind], [])


@pytest.mark.parametrize("name", ["Ingress", "Worker", "Downloader", "Sender"])
def test_each_function_on_a_links_way_is_traced(name):
    role = TEMPLATE.resources("AWS::IAM::Role")[f"{name}Role"]
    assert TEMPLATE.resolve(FUNCTIONS[f"{name}Function"]["Tracing"]) == "Active"
    assert {"Ref": "TracesPolicy"} in role["ManagedPolicyArns"]
