"""A custom resource that empties the bucket when the stack is deleted."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import ClientError

from clipferry.adapters.aws.clients import BULK, error_code, new_client
from clipferry.adapters.aws.custom_resources import answer_request

_TIME_TO_ANSWER_MS = 120_000  # A page whose calls all time out, and then the answer.


class NotEmptied(Exception):
    pass


def handler(event: dict[str, Any], context: LambdaContext) -> None:
    def work() -> None:
        if event["RequestType"] == "Delete":
            _empty(event["ResourceProperties"]["BucketName"], context)

    answer_request(event, work)


def _empty(bucket: str, context: LambdaContext) -> None:
    s3 = new_client("s3", BULK)
    try:
        while page := s3.list_objects_v2(Bucket=bucket).get("Contents"):
            if context.get_remaining_time_in_millis() < _TIME_TO_ANSWER_MS:
                raise NotEmptied("The bucket is only partly emptied. Delete the stack again.")
            result = s3.delete_objects(
                Bucket=bucket, Delete={"Objects": [{"Key": it["Key"]} for it in page]}
            )
            if refused := result.get("Errors"):
                raise NotEmptied(f"S3 kept {refused[0]['Key']}: {refused[0]['Code']}")
    except ClientError as error:
        if error_code(error) != "NoSuchBucket":
            raise
