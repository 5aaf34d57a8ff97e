"""Reads embedded metrics out of a log, as CloudWatch does."""

import json


def data_points(log):
    """Each as its namespace, name, dimensions and value."""
    for line in log.splitlines():
        if line.startswith('{"_aws"'):
            fields = json.loads(line)
            for directive in fields["_aws"]["CloudWatchMetrics"]:
                for names in directive["Dimensions"]:
                    dimensions = {name: fields[name] for name in names}
                    for metric in directive["Metrics"]:
                        for value in fields[metric["Name"]]:
                            yield directive["Namespace"], metric["Name"], dimensions, value


def metric_values(log, name, **dimensions):
    wanted = ["clipferry", name, {"stack": "local", **dimensions}]
    return [value for *series, value in data_points(log) if series == wanted]
