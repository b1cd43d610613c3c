"""A scripted model on loopback that speaks Anthropic's Messages and OpenAI's Responses API.

It has no intelligence: it asks the agent to run one shell command, and then says one thing. It also
serves Messages at the paths of Amazon Bedrock and Google Vertex AI.
"""

import base64
import json
import os
import re
import struct
import threading
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.programs import TOOLS, program

KEY = "dummy-model-key-0123456789"
INPUT_TOKENS, CACHED_TOKENS, CACHE_WRITE_TOKENS, OUTPUT_TOKENS = (
    1000,
    400,
    100,
    50,
)  # Of each reply.
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    503: "api_error",
    529: "overloaded_error",
}
_COUNTING = threading.Lock()
_CLOUD_PATH = re.compile(
    r".*/models?/(?P<model>[^/]+)(/invoke-with-response-stream|:streamRawPredict)"
)


@dataclass
class ModelEndpoint:
    command: str | Callable[[str], str] = "true"  # A function is given the prompt.
    last_message: str = "Done."
    refusals: list[int] = field(default_factory=list)  # HTTP statuses to give first, one each.
    refusal: str = "Refused by the script"
    out_of_credit: bool = False
    tool_call: tuple[str, dict] | None = None  # A tool and its input, in place of the command.
    requests: list[dict] = field(default_factory=list)
    authorizations: list[str] = field(default_factory=list)
    replies: int = 0  # Those that stated their tokens.
    sub_agent: str | None = None  # A task that Codex is told to hand on, before its command.
    broken_streams: int = 0  # How many streams break off first, each after its first event.

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._server.server_port}"

    def command_for(self, request):
        return self.command(prompt_of(request)) if callable(self.command) else self.command

    def environment(self, agent, key=KEY):
        """What makes Gantry find the pinned `agent`, and point it here."""
        folder = program(agent, TOOLS / "node_modules" / ".bin").parent
        return {
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
            "ANTHROPIC_API_KEY": key,
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_API_KEY": key,
            "OPENAI_BASE_URL": f"{self.url}/v1",
        }


def prompt_of(request):
    """All that the request says in the user's name, in either API."""
    messages = request.get("messages") or request["input"]
    contents = [message["content"] for message in messages if message.get("role") == "user"]
    return "\n".join(
        content if isinstance(content, str) else "\n".join(b.get("text", "") for b in content)
        for content in contents
    )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint = self.server.endpoint
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.split("?")[0]
        cloud = _CLOUD_PATH.fullmatch(path)
        reply = (
            _message if cloud else {"/v1/messages": _message, "/v1/responses": _response}.get(path)
        )
        if not reply:
            return self.send_error(404)
        endpoint.requests.append({"model": cloud["model"], **request} if cloud else request)
        endpoint.authorizations.append(self.headers.get("Authorization", ""))
        key = self.headers["x-api-key"] or endpoint.authorizations[-1].removeprefix("Bearer ")
        if key != KEY and not cloud:
            return self._refuse(401, f"Incorrect API key provided: {key}")
        if endpoint.out_of_credit and reply is _message:
            return self._refuse(400, "Your credit balance is too low to access the Anthropic API.")
        if endpoint.out_of_credit:
            return self._refuse(429, "You exceeded your current quota.", "insufficient_quota")
        if endpoint.refusals:
            return self._refuse(endpoint.refusals.pop(0), endpoint.refusal)
        events = reply(endpoint, {"model": cloud["model"], **request} if cloud else request)
        if endpoint.broken_streams:
            endpoint.broken_streams -= 1
            return self._send(200, "text/event-stream", _stream(events[:1]), missing=1)
        with _COUNTING:
            endpoint.replies += 1
        if path.startswith("/model/"):
            frames = b"".join(map(_aws_frame, events))
            return self._send(200, "application/vnd.amazon.eventstream", frames)
        return self._send(200, "text/event-stream", _stream(events))

    def _refuse(self, status, message, kind=None):
        error = {"type": "error", "error": {"type": kind or _ERRORS[status], "message": message}}
        self._send(status, "application/json", json.dumps(error).encode())

    def _send(self, status, content_type, body, missing=0):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body) + missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _stream(events):
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()


def _aws_frame(event):
    """One event in AWS's binary event stream."""
    fields = {b":event-type": b"chunk", b":message-type": b"event"}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name, 7, len(value)) + value
        for name, value in fields.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _message(endpoint, request):
    blocks = [
        b for m in request["messages"] if isinstance(m["content"], list) for b in m["content"]
    ]
    if any(block["type"] == "tool_result" for block in blocks):
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": endpoint.last_message}
    else:
        name, given = endpoint.tool_call or ("Bash", {"command": endpoint.command_for(request)})
        block, reason = {"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
    }
    message = {"id": f"msg_{len(endpoint.requests)}", "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _response(endpoint, request):
    step = sum(item.get("type") == "function_call_output" for item in request["input"])
    calls = []
    if task := endpoint.sub_agent:
        spawn = {"task_name": "helper", "message": task, "fork_turns": "none"}
        calls = [("spawn_agent", spawn), ("wait_agent", {"timeout_ms": 60_000})]
    is_sub_agent = task and not step and task in json.dumps(request["input"])
    if is_sub_agent or step > len(calls):
        content = [{"type": "output_text", "text": endpoint.last_message}]
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    elif step < len(calls):
        name, given = calls[step]
        item = {"type": "function_call", "call_id": f"hand_on_{step}", "name": name}
        item |= {"namespace": "collaboration", "arguments": json.dumps(given)}
    else:
        arguments = json.dumps({"cmd": endpoint.command_for(request), "yield_time_ms": 30_000})
        item = {"type": "function_call", "call_id": "call_1", "name": "exec_command"}
        item["arguments"] = arguments
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {
            "cached_tokens": CACHED_TOKENS,
            "cache_write_tokens": CACHE_WRITE_TOKENS,
        },
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}},
    ]
