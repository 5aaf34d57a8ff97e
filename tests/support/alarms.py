"""Judges the template's alarms as CloudWatch documents it, once a minute.

It leaves out the delay before a metric arrives.
"""

import ast
import operator
from collections import defaultdict
from functools import cache, partial
from math import ceil

from clipferry_ops.template import Template

# Where data is missing, CloudWatch looks further back. AWS gives no rule for how far, but its
# example looks at five periods for an alarm on three.
_EXTRA_PERIODS = 2
_COMPARISONS = {"GreaterThanThreshold": operator.gt, "LessThanThreshold": operator.lt}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_parse = cache(ast.parse)
_STATISTICS = {
    "Sum": sum,
    "Maximum": max,
    "Minimum": min,
    "SampleCount": len,
    "p95": lambda values: sorted(values)[ceil(len(values) * 0.95) - 1],
}


def deployed(region="us-east-1", **parameters):
    """The template, where a queue, a topic or a function is called by its logical id."""
    template = Template.load(overrides=parameters)
    return template.with_references(
        {"AWS::StackName": "local", "AWS::Region": region}
        | {f"{name}.QueueName": name for name in template.resources("AWS::SQS::Queue")}
        | {name: name for name in template.resources("AWS::SNS::Topic")}
        | {name: name for name in template.resources("AWS::Serverless::Function")}
    )


def alarms_of(template):
    alarms = template.resolve(template.resources("AWS::CloudWatch::Alarm"))
    return {name.removesuffix("Alarm"): alarm for name, alarm in alarms.items()}


def series(namespace, name, dimensions):
    return namespace, name, frozenset(dimensions.items())


def inputs_of(alarm):
    """By id: the series, its statistic and its period."""
    plain = {"Metric": alarm, "Stat": alarm.get("Statistic"), "Period": alarm.get("Period")}
    inputs = {}
    for query in alarm.get("Metrics", [{"Id": "value", "MetricStat": plain}]):
        if stat := query.get("MetricStat"):
            metric = stat["Metric"]
            dimensions = {it["Name"]: it["Value"] for it in metric["Dimensions"]}
            key = series(metric["Namespace"], metric["MetricName"], dimensions)
            inputs[query["Id"]] = key, _STATISTICS[stat["Stat"]], stat["Period"]
    return inputs


class CloudWatch:
    def __init__(self):
        self.points = defaultdict(list)

    def put(self, seconds, namespace, name, dimensions, value):
        self.points[series(namespace, name, dimensions)].append((seconds, value))

    def states(self, alarm, until_seconds):
        """Whether it is in alarm, for each minute since the stack was made."""
        inputs = inputs_of(alarm)
        (period,) = {period for _, _, period in inputs.values()}
        periods, missing = alarm["EvaluationPeriods"], alarm["TreatMissingData"]
        breaches, states = _COMPARISONS[alarm["ComparisonOperator"]], [False]
        read = cache(partial(self._read, inputs))
        value = cache(lambda end: self._value(alarm, read(end)))
        for now in range(60, int(until_seconds) + 1, 60):
            ends = [now - back * period for back in range(periods + _EXTRA_PERIODS)]
            # We do not count on FILL to make a series out of no data at all.
            has_data = any(it is not None for end in ends for it in read(end).values())
            values = [it for it in map(value, ends) if it is not None][:periods] if has_data else []
            gap = {"breaching": True, "notBreaching": False, "ignore": states[-1]}[missing]
            breached = sum(breaches(it, alarm["Threshold"]) for it in values)
            breached += gap * (periods - len(values))
            states.append(breached >= alarm.get("DatapointsToAlarm", periods))
        return states[1:]

    def _read(self, inputs, end):
        values = {}
        for name, (key, statistic, period) in inputs.items():
            found = [value for at, value in self.points.get(key, []) if end - period < at <= end]
            values[name] = statistic(found) if found else None
        return values

    def _value(self, alarm, read):
        values, metrics = dict(read), [it for it in read.values() if it is not None]
        functions = {
            "FILL": lambda value, filler: filler if value is None else value,
            "SUM": lambda found: sum(found) if found else None,
            "METRICS": lambda: metrics,
        }
        # The result comes first in the template, and each expression uses only what follows it.
        for query in reversed(alarm.get("Metrics", [])):
            if "Expression" in query:
                values[query["Id"]] = _evaluate(query["Expression"], functions | values)
        (result,) = [it["Id"] for it in alarm.get("Metrics", []) if it["ReturnData"]] or ["value"]
        return values[result]


def _evaluate(expression, names):
    def value(node):
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return names[node.id]
            case ast.Call(func=ast.Name(id="IF"), args=[condition, then, otherwise]):
                return value(then if value(condition) else otherwise)
            case ast.Call():
                return value(node.func)(*map(value, node.args))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return _OPERATORS[type(op)](value(left), value(right))
        raise NotImplementedError(ast.unparse(node))

    return value(_parse(expression, mode="eval").body)
