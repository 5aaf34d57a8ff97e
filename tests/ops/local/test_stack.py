"""The local stack behaves as Lambda, its SQS event source and API Gateway do."""

import base64
import http.client
import json
import os
import signal
import uuid
from pathlib import Path

import httpx
import pytest

from clipferry_ops.local.errors import CannotRun
from clipferry_ops.local.http_api import MAX_BODY_BYTES
from clipferry_ops.local.stack import running_stack
from clipferry_ops.template import Template
from tests.support.stack import wait_until

TEMPLATE = """
Globals:
  Function: {CodeUri: ., Environment: {Variables: {STACK_NAME: !Ref AWS::StackName}}}
Resources:
  Api: {Type: AWS::Serverless::HttpApi}
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 60
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 2}
  DeadLetters: {Type: AWS::SQS::Queue, Properties: {FifoQueue: true}}
  Consumer:
    Type: AWS::Serverless::Function
    Properties:
      Handler: handlers.consume
      Timeout: 50
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}
  Web:
    Type: AWS::Serverless::Function
    Properties:
      Handler: handlers.serve
      Timeout: 2
      Events:
        Post: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: post, Path: /echo}}
"""

HANDLERS = """
import json, os, pathlib, subprocess, tempfile, time

NOTES = pathlib.Path(__file__).parent / "notes"

def note(name, **facts):
    draft = NOTES / f"draft-{os.getpid()}"
    draft.write_text(json.dumps({"pid": os.getpid(), **facts}))
    draft.rename(NOTES / name)

def start_child():
    return subprocess.Popen(["sleep", "600"], start_new_session=os.path.exists("/proc")).pid

def consume(event, context):
    for record in event["Records"]:
        action = record["body"].split("-")[0]
        name = f"{record['body']}.{record['attributes']['ApproximateReceiveCount']}"
        note(name, record=record, child=start_child() if action == "hang" else None)
        if action == "fail":
            return {"batchItemFailures": [{"itemIdentifier": record["messageId"]}]}
        while action in ("hang", "hold") and not (NOTES / f"release-{record['body']}").exists():
            time.sleep(0.01)
    return {"batchItemFailures": []}

def serve(event, context):
    if event["rawQueryString"] == "raise":
        raise RuntimeError("on purpose")
    if event["rawQueryString"] == "hang":
        note("hung", child=start_child())
        time.sleep(600)
    seen = {
        "event": event,
        "pid": os.getpid(),
        "environment": dict(os.environ),
        "tmp": tempfile.gettempdir(),
        "remaining_ms": context.get_remaining_time_in_millis(),
    }
    return {"statusCode": 201, "headers": {"X-Seen": "yes"}, "body": json.dumps(seen)}
"""


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def write_project(folder, handlers=HANDLERS):
    (folder / "notes").mkdir()
    (folder / "handlers.py").write_text(handlers)
    (folder / "template.yaml").write_text(TEMPLATE)
    return Template.load(folder / "template.yaml")


class Driver:
    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.sqs, self.queue = stack.aws.client("sqs"), stack.resources["Queue"]

    def send(self, action, group=None):
        body = f"{action}-{uuid.uuid4().hex}"
        self.sqs.send_message(
            QueueUrl=self.queue,
            MessageBody=body,
            MessageGroupId=group or body,
            MessageDeduplicationId=body,
        )
        return body

    def note(self, name):
        path = self.folder / "notes" / name
        wait_until(path.exists)
        return json.loads(path.read_text())

    def release(self, body):
        (self.folder / "notes" / f"release-{body}").touch()

    def make_visible(self, note):
        handle = note["record"]["receiptHandle"]
        self.sqs.change_message_visibility(
            QueueUrl=self.queue, ReceiptHandle=handle, VisibilityTimeout=0
        )

    def depth(self, queue="Queue"):
        """How many messages are waiting, and how many are in flight."""
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        reply = self.sqs.get_queue_attributes(
            QueueUrl=self.stack.resources[queue], AttributeNames=names
        )
        return tuple(int(reply["Attributes"][name]) for name in names)

    def pids(self, function):
        return [int(path.name) for path in (self.folder / "run" / function).iterdir()]

    def post(self, target="/echo", **request):
        return httpx.post(self.stack.api_url + target, trust_env=False, timeout=30, **request)


@pytest.fixture(scope="module")
def shared_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOT_TOKEN", "1:secret")
        patch.setenv("AWS_SESSION_TOKEN", "production")
        patch.setenv("CURL_CA_BUNDLE", "/company.pem")
        with running_stack(write_project(folder), folder, program_dirs=[Path("/tools")]) as stack:
            patch.undo()
            yield Driver(stack, folder)


@pytest.fixture
def driver(shared_driver):
    yield shared_driver
    wait_until(lambda: shared_driver.depth() == (0, 0))


def test_a_message_arrives_in_the_shape_that_lambda_gives_it(driver):
    body = driver.send("pass", group="chat")

    record = driver.note(f"{body}.1")["record"]

    assert record["eventSourceARN"].endswith(":local-Queue.fifo")
    assert record["attributes"]["MessageGroupId"] == "chat"
    assert int(record["attributes"]["SentTimestamp"]) > 0


def test_a_reported_failure_is_redelivered_and_then_dead_lettered(driver):
    body = driver.send("fail")

    driver.make_visible(driver.note(f"{body}.1"))
    driver.make_visible(driver.note(f"{body}.2"))

    assert wait_until(lambda: driver.depth("DeadLetters") == (1, 0))


def test_a_group_waits_for_its_own_message_and_holds_up_no_other(driver):
    first, second, other = driver.send("hold", "a"), driver.send("pass", "a"), driver.send("pass")

    driver.note(f"{other}.1")
    wait_until(lambda: driver.depth() == (1, 1))
    driver.release(first)

    assert driver.note(f"{second}.1")


def test_nothing_is_received_without_a_free_slot(driver):
    bodies = [driver.send("hold") for _ in range(3)]
    busy = {driver.note(f"{body}.1")["pid"] for body in bodies[:2]}

    assert driver.depth() == (1, 2)

    for body in bodies:
        driver.release(body)
    assert driver.note(f"{bodies[2]}.1")["pid"] in busy


def test_a_killed_instance_takes_its_children_along_and_leaves_its_message_invisible(driver):
    body = driver.send("hang")
    killed = driver.note(f"{body}.1")

    os.kill(killed["pid"], signal.SIGKILL)
    wait_until(lambda: is_gone(killed["child"]) and killed["pid"] not in driver.pids("Consumer"))

    assert driver.depth() == (0, 1)
    driver.release(body)
    driver.make_visible(killed)
    assert driver.note(f"{body}.2")["pid"] != killed["pid"]


def test_an_instance_killed_while_idle_costs_no_receive(driver):
    for pid in wait_until(lambda: driver.pids("Consumer")):
        os.kill(pid, signal.SIGKILL)

    assert driver.note(f"{driver.send('pass')}.1")


def test_a_timeout_ends_the_instance_and_its_children(driver):
    assert driver.post("/echo?hang").status_code == 500

    hung = driver.note("hung")
    wait_until(lambda: is_gone(hung["pid"]) and is_gone(hung["child"]))
    assert "timed out after 2 s" in (driver.folder / "logs" / "Web.log").read_text()
    assert driver.post().status_code == 201


def test_an_error_answers_500_and_keeps_the_instance_warm(driver):
    pid = driver.post().json()["pid"]

    assert driver.post("/echo?raise").status_code == 500

    assert "RuntimeError: on purpose" in (driver.folder / "logs" / "Web.log").read_text()
    assert driver.post().json()["pid"] == pid


def test_a_function_gets_lambdas_environment_and_not_the_users(driver):
    seen = driver.post().json()

    environment = seen["environment"]
    assert not {"BOT_TOKEN", "AWS_SESSION_TOKEN"} & environment.keys()
    assert environment["STACK_NAME"] == "local"
    assert environment["AWS_ENDPOINT_URL"] == driver.stack.aws.url
    assert environment["CURL_CA_BUNDLE"] == "/company.pem"
    assert environment["PATH"].startswith("/tools:")
    assert seen["tmp"] == str(driver.folder / "scratch" / "Web" / str(seen["pid"]))
    assert 0 < seen["remaining_ms"] <= 2000


def test_a_request_arrives_in_payload_format_2(driver):
    response = driver.post("/echo?a=1&a=2", json={"é": 1}, headers={"X-Mixed-Case": "v"})

    event = response.json()["event"]
    assert (response.status_code, response.headers["x-seen"]) == (201, "yes")
    assert (event["version"], event["routeKey"]) == ("2.0", "POST /echo")
    assert event["headers"]["x-mixed-case"] == "v"
    assert event["queryStringParameters"] == {"a": "1,2"}
    assert json.loads(event["body"]) == {"é": 1}


def test_a_binary_body_arrives_as_base64(driver):
    event = driver.post(content=b"\xff\x00").json()["event"]

    assert event["isBase64Encoded"]
    assert base64.b64decode(event["body"]) == b"\xff\x00"


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/other", {}, 404),
        ("/echo", {"Content-Length": str(MAX_BODY_BYTES + 1)}, 413),
        ("/echo", {"Content-Length": "-1"}, 411),
        ("/echo", {"Host": "rebound.example"}, 421),
    ],
)
def test_a_request_that_no_function_should_see_is_refused(driver, path, headers, status):
    connection = http.client.HTTPConnection(driver.stack.api_url.removeprefix("http://"))
    connection.request("POST", path, headers=headers)

    assert connection.getresponse().status == status
    connection.close()


def test_stopping_ends_busy_instances_and_a_stale_folder_is_reused(tmp_path):
    (tmp_path / "run" / "Consumer").mkdir(parents=True)
    (tmp_path / "run" / "Consumer" / "99999999").touch()

    with running_stack(write_project(tmp_path), tmp_path) as stack:
        driver = Driver(stack, tmp_path)
        busy = driver.note(f"{driver.send('hang')}.1")

    assert is_gone(busy["pid"])
    assert is_gone(busy["child"])
    assert driver.pids("Consumer") == driver.pids("Web") == []


def test_a_handler_that_cannot_be_imported_stops_the_start_with_its_error(tmp_path):
    template = write_project(tmp_path, handlers="import no_such_module")

    with (
        pytest.raises(CannotRun, match=r"(?s)Consumer could not start.*no_such_module"),
        running_stack(template, tmp_path),
    ):
        pass
