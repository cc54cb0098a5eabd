"""Runs the handler that _HANDLER names, as Lambda's python3.x runtimes do."""

from __future__ import annotations

import sys

# With -c the path starts at the task root, whose modules must not shadow ours.
sys.path[:] = [entry for entry in sys.path if entry]

import decimal
import http.client
import importlib
import json
import logging
import os
import time
import traceback
from types import SimpleNamespace
from typing import Callable

Handler = Callable[[object, "Context"], object]

api = http.client.HTTPConnection(os.environ["AWS_LAMBDA_RUNTIME_API"])
request_id = ""


class RuntimeFailure(Exception):
    """A failure that has a Runtime.* type in place of a class's name."""

    def __init__(self, error_type: str, message: str) -> None:
        super().__init__(message)
        self.error_type = error_type


class Context:
    """The handler's second argument."""

    def __init__(self, headers: http.client.HTTPMessage) -> None:
        self.aws_request_id = headers["Lambda-Runtime-Aws-Request-Id"]
        self.invoked_function_arn = headers["Lambda-Runtime-Invoked-Function-Arn"]
        self.function_name = os.environ["AWS_LAMBDA_FUNCTION_NAME"]
        self.function_version = os.environ["AWS_LAMBDA_FUNCTION_VERSION"]
        self.memory_limit_in_mb = os.environ["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"]
        self.log_group_name = os.environ["AWS_LAMBDA_LOG_GROUP_NAME"]
        self.log_stream_name = os.environ["AWS_LAMBDA_LOG_STREAM_NAME"]
        self.identity = SimpleNamespace(cognito_identity_id=None, cognito_identity_pool_id=None)
        self.tenant_id = None
        self.client_context = None
        if header := headers["Lambda-Runtime-Client-Context"]:
            given = json.loads(header.encode("latin-1"))
            client = given.get("client") and SimpleNamespace(**given["client"])
            self.client_context = SimpleNamespace(client=client, custom=given.get("custom"), env=given.get("env"))
        self._deadline_ms = int(headers["Lambda-Runtime-Deadline-Ms"])

    def get_remaining_time_in_millis(self) -> int:
        return max(0, self._deadline_ms - int(time.time() * 1000))


def post(path: str, body: bytes) -> None:
    api.request("POST", f"/2018-06-01/runtime/{path}", body)
    api.getresponse().read()


def report(path: str, error: Exception) -> None:
    """Logs an error and posts it, with only the user's frames in its trace."""
    error_type, trace = type(error).__name__, []
    if isinstance(error, RuntimeFailure):
        error_type = error.error_type
    else:
        frames = traceback.extract_tb(error.__traceback__)
        trace = traceback.format_list([frame for frame in frames if not frame.filename.startswith("<")])
    print(f"[ERROR] {error_type}: {error}\nTraceback (most recent call last):\n{''.join(trace)}", end="")
    failure = {"errorMessage": str(error), "errorType": error_type, "requestId": request_id, "stackTrace": trace}
    post(path, json.dumps(failure).encode())


def load(spec: str) -> Handler:
    module_name, _, name = spec.rpartition(".")
    if not module_name:
        raise RuntimeFailure("Runtime.MalformedHandlerName", f"Bad handler '{spec}': it should be module.function")
    sys.path.insert(0, os.environ["LAMBDA_TASK_ROOT"])
    try:
        module = importlib.import_module(module_name.replace("/", "."))
    except ImportError as error:
        raise RuntimeFailure("Runtime.ImportModuleError", f"Unable to import module '{module_name}': {error}")
    except SyntaxError as error:
        raise RuntimeFailure("Runtime.UserCodeSyntaxError", f"Syntax error in module '{module_name}': {error}")
    if not hasattr(module, name):
        raise RuntimeFailure("Runtime.HandlerNotFound", f"Handler '{name}' missing on module '{module_name}'")
    return getattr(module, name)


def encode(value: object) -> float | str:
    """Encodes the two types that Lambda takes and the json module does not."""
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, bytes):
        return value.decode()
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def invoke(handler: Handler, payload: bytes, context: Context) -> bytes:
    try:
        event = json.loads(payload)
    except ValueError as error:
        raise RuntimeFailure("Runtime.UnmarshalError", f"Unable to unmarshal input: {error}")
    result = handler(event, context)
    try:
        return result if isinstance(result, bytes) else json.dumps(result, default=encode).encode()
    except (TypeError, ValueError) as error:
        raise RuntimeFailure("Runtime.MarshalError", f"Unable to marshal response: {error}")


def set_up_logging() -> None:
    """Gives the root logger a handler, so that setLevel is all a function needs."""

    def add_request_id(record: logging.LogRecord) -> bool:
        record.aws_request_id = request_id
        return True

    layout = "[%(levelname)s]\t%(asctime)s.%(msecs)03dZ\t%(aws_request_id)s\t%(message)s"
    logging.basicConfig(
        stream=sys.stdout, format=layout, datefmt="%Y-%m-%dT%H:%M:%S", level=os.environ.get("AWS_LAMBDA_LOG_LEVEL", "").replace("TRACE", "DEBUG") or None
    )
    logging.getLogger().handlers[0].addFilter(add_request_id)


def main() -> None:
    global request_id
    set_up_logging()
    try:
        handler = load(os.environ["_HANDLER"])
    except Exception as error:
        report("init/error", error)
        sys.exit(1)
    while True:
        api.request("GET", "/2018-06-01/runtime/invocation/next")
        invocation = api.getresponse()
        payload, request_id = invocation.read(), invocation.headers["Lambda-Runtime-Aws-Request-Id"]
        os.environ["_X_AMZN_TRACE_ID"] = invocation.headers["Lambda-Runtime-Trace-Id"]
        try:
            response = invoke(handler, payload, Context(invocation.headers))
        except Exception as error:
            report(f"invocation/{request_id}/error", error)
        else:
            post(f"invocation/{request_id}/response", response)


main()
