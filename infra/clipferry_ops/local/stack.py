"""Puts a template's resources, functions and event sources together."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clipferry_ops.local import http_api, invocations, schedules
from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.environment import lambda_environment
from clipferry_ops.local.errors import CannotRun, InvocationFailed
from clipferry_ops.local.functions import FunctionSpec, LocalFunction
from clipferry_ops.local.loopback import LoopbackServer, Request, Response
from clipferry_ops.local.queue_events import QueueEvent, QueueEventSource
from clipferry_ops.local.resources import STACK_NAME, create_resources, local_variables
from clipferry_ops.local.roles import Audit
from clipferry_ops.local.sam_env import sam_env_file
from clipferry_ops.local.schedules import Schedule, ScheduleEvent
from clipferry_ops.template import Template, TemplateError

DEFAULT_CONCURRENCY = 10  # Where the template sets no bound: a new account's whole quota.
SPARE_INSTANCES = 2  # Of the slowest function, since a private chat runs three links at once.
LOG_TAIL_LINES = 15

_NO_MESSAGES: dict[str, Any] = {"Records": []}
_FUNCTION_PROPERTIES = (
    "CodeUri",
    "Environment",
    "Events",
    "Handler",
    "MemorySize",
    "ReservedConcurrentExecutions",
    "Timeout",
)


@dataclass(frozen=True)
class Stack:
    aws: LocalAws
    api_url: str
    resources: Mapping[str, str]  # A queue's URL, or a table's or bucket's name, by logical id.
    parameters: Mapping[str, str]

    @property
    def schedules_url(self) -> str:
        return self.api_url + schedules.PATH


@contextmanager
def running_stack(
    template: Template,
    data_dir: Path,
    *,
    port: int = 0,
    secrets: Mapping[str, str] | None = None,
    program_dirs: Sequence[Path] = (),
) -> Iterator[Stack]:
    """Yields once every function that a queue or a route invokes has a warm instance."""
    with ExitStack() as cleanup:
        routes: dict[str, LocalFunction] = {}
        functions: dict[str, LocalFunction] = {}
        scheduled: list[Schedule] = []

        def answer(request: Request) -> Response:
            if request.target.startswith(schedules.PATH):
                return schedules.answer(scheduled, request)
            if request.target.startswith(invocations.PATH):
                return invocations.answer(functions, request)
            return http_api.answer(routes, request)

        api = LoopbackServer(answer, max_body_bytes=http_api.MAX_BODY_BYTES, port=port)
        cleanup.enter_context(api)
        aws = cleanup.enter_context(LocalAws())
        template = create_resources(template, aws)
        aws.audit = Audit(template, data_dir)
        cleanup.enter_context(sam_env_file(template, aws, api.url, data_dir))
        for name, value in (secrets or {}).items():
            aws.client("ssm").put_parameter(
                Name=f"/clipferry/{STACK_NAME}/{name}", Value=value, Type="SecureString"
            )

        sources: list[tuple[QueueEvent, LocalFunction]] = []
        for logical_id, written in template.resources("AWS::Serverless::Function").items():
            used = {key: written[key] for key in written.keys() & _FUNCTION_PROPERTIES}
            properties = template.resolve(used)
            queue_events, route_keys, schedule_events = _events(properties, template)
            spec = _spec(logical_id, properties, queue_events, template, aws, api.url, program_dirs)
            function = cleanup.enter_context(LocalFunction(spec, data_dir))
            functions[logical_id] = function
            sources += [(event, function) for event in queue_events]
            routes.update(dict.fromkeys(route_keys, function))
            scheduled.extend(Schedule(event, function) for event in schedule_events)

        _warm_up([function for _, function in sources], routes)
        sqs = aws.client("sqs", access_key="EventSource")
        for event, function in sources:
            cleanup.enter_context(QueueEventSource(event, function, sqs))
        for schedule in scheduled:
            cleanup.enter_context(schedule)
        created = template.references.keys() & template.document["Resources"].keys()
        resources = {name: template.references[name] for name in sorted(created)}
        yield Stack(aws, api.url, resources, template.parameters)


def _events(
    properties: dict[str, Any], template: Template
) -> tuple[list[QueueEvent], list[str], list[ScheduleEvent]]:
    logical_ids = {arn: name.removesuffix(".Arn") for name, arn in template.references.items()}
    queue_events, route_keys, schedule_events = [], [], []
    for event in properties.get("Events", {}).values():
        options = event["Properties"]
        if event["Type"] == "HttpApi":
            route_keys.append(f"{options['Method'].upper()} {options['Path']}")
        elif event["Type"] == "Schedule":
            schedule_events.append(ScheduleEvent.read(options))
        elif event["Type"] == "SQS":
            scaling = options.get("ScalingConfig", {})
            response_types = options.get("FunctionResponseTypes", [])
            queue_events.append(
                QueueEvent(
                    queue_url=template.references[logical_ids[options["Queue"]]],
                    queue_arn=options["Queue"],
                    batch_size=int(options.get("BatchSize", 10)),
                    max_concurrency=int(scaling.get("MaximumConcurrency", DEFAULT_CONCURRENCY)),
                    reports_failures="ReportBatchItemFailures" in response_types,
                )
            )
        else:
            raise TemplateError(f"The local stack cannot run events of type {event['Type']}.")
    return queue_events, route_keys, schedule_events


def _spec(
    logical_id: str,
    properties: dict[str, Any],
    queue_events: list[QueueEvent],
    template: Template,
    aws: LocalAws,
    api_url: str,
    program_dirs: Sequence[Path],
) -> FunctionSpec:
    name = f"{STACK_NAME}-{logical_id}"
    variables = properties.get("Environment", {}).get("Variables", {})
    environment = lambda_environment(
        aws=aws,
        logical_id=logical_id,
        function_name=name,
        memory_mb=int(properties.get("MemorySize", 128)),
        code_dir=(template.path.parent / properties["CodeUri"]).resolve(),
        program_dirs=program_dirs,
    )
    demand = sum(event.max_concurrency for event in queue_events) or DEFAULT_CONCURRENCY
    return FunctionSpec(
        logical_id=logical_id,
        arn=f"arn:aws:lambda:{aws.region}:{aws.account_id}:function:{name}",
        handler=properties["Handler"],
        environment=environment | local_variables(variables, aws, api_url),
        timeout_seconds=int(properties.get("Timeout", 3)),
        max_instances=min(demand, int(properties.get("ReservedConcurrentExecutions", demand))),
    )


def _warm_up(consumers: list[LocalFunction], routes: Mapping[str, LocalFunction]) -> None:
    """Gives each function an event with nothing in it, on which its handler wires itself."""
    events = dict.fromkeys(consumers, _NO_MESSAGES)
    for route, function in routes.items():
        method, path = route.split()
        events.setdefault(function, http_api.http_event(route, Request(method, path, {}, b"")))
    for function, event in events.items():
        try:
            function.invoke(event)
        except InvocationFailed as failure:
            lines = function.log_path.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
            summary = f"{function.spec.logical_id} {failure}. Its log ends:"
            raise CannotRun("\n".join([summary, *lines])) from None
    if consumers:
        slowest = max(consumers, key=lambda function: function.spec.timeout_seconds)
        threading.Thread(target=_add_spares, args=(slowest,), daemon=True).start()


def _add_spares(function: LocalFunction) -> None:
    with suppress(InvocationFailed):  # It is in the log, and instances also start on demand.
        for _ in range(min(SPARE_INSTANCES, function.spec.max_instances - 1)):
            function.invoke(_NO_MESSAGES, on_new_instance=True)
