"""What template.yaml says of the queues and functions. It is read once for all seeds."""

from datetime import timedelta
from functools import cache
from typing import NamedTuple

from clipferry_ops.template import Template

_SOURCES = {
    "updates": ("WorkerFunction", "UpdatesQueue"),
    "downloads": ("DownloaderFunction", "DownloadsQueue"),
    "outbound": ("SenderFunction", "OutboundQueue"),
    "broadcasts": ("SenderFunction", "BroadcastsQueue"),
}
_DOWNLOADS_AT_HOME = 2  # On each machine at once.


class SourceLimits(NamedTuple):
    concurrency: int
    timeout_seconds: int
    visibility_seconds: int
    max_receives: int
    lease_time: timedelta
    is_long_work: bool


class Deployment:
    def __init__(self, template):
        self.parameters = template.parameters
        self._template = template
        self._functions = template.resources("AWS::Serverless::Function")
        self.sources = {name: self._source(*ids) for name, ids in _SOURCES.items()}
        home_queue = template.resources("AWS::SQS::Queue")["HomeQueue"]
        self.sources["home"] = self.sources["downloads"]._replace(
            concurrency=_DOWNLOADS_AT_HOME,
            visibility_seconds=self._number(home_queue["VisibilityTimeout"]),
            max_receives=self._number(home_queue["RedrivePolicy"]["maxReceiveCount"]),
        )
        self.scheduler_seconds = self._number(self._functions["SchedulerFunction"]["Timeout"])

    def __getitem__(self, parameter):
        return int(self.parameters[parameter])

    def _source(self, function_id, queue_id):
        function = self._functions[function_id]
        queue = self._template.resources("AWS::SQS::Queue")[queue_id]
        (event,) = (
            it["Properties"]
            for it in function["Events"].values()
            if it["Properties"].get("Queue") == {"Fn::GetAtt": f"{queue_id}.Arn"}
        )
        return SourceLimits(
            concurrency=self._number(event["ScalingConfig"]["MaximumConcurrency"]),
            timeout_seconds=self._number(function["Timeout"]),
            visibility_seconds=self._number(queue["VisibilityTimeout"]),
            max_receives=self._number(queue["RedrivePolicy"]["maxReceiveCount"]),
            lease_time=timedelta(seconds=self["LeaseSeconds"]),
            is_long_work=function_id == "DownloaderFunction",
        )

    def _number(self, node):
        return int(self._template.resolve(node))


@cache
def deploy(**parameters):
    return Deployment(Template.load(overrides=parameters))
