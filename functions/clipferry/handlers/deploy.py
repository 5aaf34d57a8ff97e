"""The custom resources that finish a deploy. Neither fails it, since the bot works without them."""

from contextlib import suppress
from functools import partial
from time import sleep
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from clipferry.adapters.aws.clients import BULK, error_code, new_client
from clipferry.adapters.aws.custom_resources import answer_request

_POLL_SECONDS = 10
_TIME_TO_ANSWER_MS = 120_000  # A call that times out, and then the answer.
_BUDGET_PREFIX = "clipferry-"  # The role may change only budgets whose names begin so.
_BUDGET_PERCENTS = {"ACTUAL": 80, "FORECASTED": 100}  # Those of the template's own Budget.


def handler(event: dict[str, Any], context: LambdaContext) -> None:
    if event["ResourceType"] == "Custom::Budget":
        answer_request(event, partial(_keep_budget, event))
    else:
        answer_request(event, partial(_wait_for_alarms, event, context))


def _wait_for_alarms(event: dict[str, Any], context: LambdaContext) -> None:
    """Returns once every alarm is OK, or when time is up: one may be firing for a real fault."""
    if event["RequestType"] != "Create":
        return
    cloudwatch, names = new_client("cloudwatch", BULK), event["ResourceProperties"]["AlarmNames"]
    while context.get_remaining_time_in_millis() > _TIME_TO_ANSWER_MS:
        with suppress(BotoCoreError, ClientError):  # A new role's rights take a while to apply.
            alarms = cloudwatch.describe_alarms(AlarmNames=names)["MetricAlarms"]
            if sum(it["StateValue"] == "OK" for it in alarms) == len(names):
                return
        sleep(_POLL_SECONDS)


def _keep_budget(event: dict[str, Any]) -> dict[str, Any]:
    """An update makes a budget with a new name, and CloudFormation then deletes the old one."""
    budgets, given = new_client("budgets", BULK), event["ResourceProperties"]
    if event["RequestType"] == "Delete":
        # The budget may never have been made, and one that stays behind costs nothing.
        with suppress(BotoCoreError, ClientError):
            name = event["PhysicalResourceId"]
            budgets.delete_budget(AccountId=given["AccountId"], BudgetName=name)
        return {}

    name = _BUDGET_PREFIX + event["RequestId"]
    status = f"Made, as {name}."
    try:
        budgets.create_budget(AccountId=given["AccountId"], **_budget(name, given))
    except (BotoCoreError, ClientError) as error:
        cause = error_code(error) if isinstance(error, ClientError) else type(error).__name__
        if cause != "DuplicateRecordException":  # Lambda may run one request twice.
            status = f"NOT made ({cause}). Make one in the Billing console."
    return {"PhysicalResourceId": name, "Data": {"Status": status}}


def _budget(name: str, given: dict[str, str]) -> dict[str, Any]:
    return {
        "Budget": {
            "BudgetName": name,
            "BudgetType": "COST",
            "TimeUnit": "MONTHLY",
            "BudgetLimit": {"Amount": given["Amount"], "Unit": "USD"},
            "CostTypes": {"IncludeCredit": False},
        },
        "NotificationsWithSubscribers": [
            {
                "Notification": {
                    "NotificationType": kind,
                    "ComparisonOperator": "GREATER_THAN",
                    "Threshold": percent,
                },
                "Subscribers": [{"SubscriptionType": "SNS", "Address": given["TopicArn"]}],
            }
            for kind, percent in _BUDGET_PERCENTS.items()
        ],
    }
