"""An agent's stream of JSON lines as steps that a person can read.

It knows the streams of Claude Code and Codex. Each line is read by itself, so that a log can be
shown as it grows, and any other line stays as it is.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Kind = Literal["says", "thinks", "does", "output", "fails", "text"]


@dataclass(frozen=True)
class Step:
    kind: Kind
    label: str
    text: str = ""
    detail: str = ""  # What is folded away, such as a command's output.


def read_steps(log: str) -> list[Step]:
    found = (step for line in log.removesuffix("\n").split("\n") for step in _steps_in(line))
    steps: list[Step] = []
    for is_text, grouped in groupby(found if log else (), lambda step: step.kind == "text"):
        group = list(grouped)
        steps += [Step("text", "", "\n".join(one.text for one in group))] if is_text else group
    return steps


def _steps_in(line: str) -> list[Step]:
    try:
        event = json.loads(line) if line.startswith("{") else None
    except (ValueError, RecursionError):
        event = None
    steps = _of_claude(event)
    steps = _of_codex(event) if steps is None else steps
    return [Step("text", "", line)] if steps is None else steps


def _of_claude(event: object) -> list[Step] | None:
    match event:
        case {"type": "system", "subtype": "init", "model": str(model)}:
            return [Step("output", "Started", model)]
        case {"type": "system", "subtype": "api_retry", "error": error}:
            return [Step("fails", "Retrying", _text(error))]
        case {"type": "system", "subtype": "permission_denied", "message": message}:
            return [Step("fails", "Denied", _text(message))]
        case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
            return [step for block in blocks for step in _of_block(block)]
        case {"type": "result", "is_error": False}:
            return [Step("output", "Finished")]
        case {"type": "result", "is_error": True, **rest}:
            return [Step("fails", "Failed", _text(rest.get("result") or rest.get("subtype")))]
        case {"type": "system" | "rate_limit_event" | "tool_progress"}:
            return []
    return None


def _of_block(block: object) -> Iterator[Step]:
    match block:
        case {"type": "text", "text": str(text)}:
            yield Step("says", "Says", text)
        case {"type": "thinking", "thinking": str(text)} if text:
            yield Step("thinks", "Thinks", detail=text)
        case {"type": "tool_use", "name": "Bash", "input": {"command": str(command)}}:
            yield Step("does", "Runs", command)
        case {"type": "tool_use", "name": "Read", "input": {"file_path": str(path)}}:
            yield Step("does", "Reads", path)
        case {"input": {"file_path": str(path), "old_string": str(old), "new_string": str(new)}}:
            yield Step("does", "Edits", path, f"{_signed('-', old)}\n{_signed('+', new)}")
        case {"input": {"file_path": str(path), "content": str(content)}}:
            yield Step("does", "Writes", path, content)
        case {"type": "tool_use", "name": str(name), "input": given}:
            yield Step("does", "Uses", name, _text(given))
        case {"type": "tool_result", "is_error": True, "content": content}:
            yield Step("fails", "Error", detail=_text(content))
        case {"type": "tool_result", "content": content} if content:
            yield Step("output", "Output", detail=_text(content))


def _of_codex(event: object) -> list[Step] | None:
    match event:
        case {"type": "thread.started"}:
            return [Step("output", "Started")]
        case {"type": "item.started", "item": {"command": str(command)}}:
            return [Step("does", "Runs", command)]
        case {"type": "item.completed", "item": item}:
            return [_of_item(item)]
        case {"type": "turn.completed"}:
            return [Step("output", "Finished")]
        case {"type": "turn.failed", "error": {"message": message}}:
            return [Step("fails", "Failed", _text(message))]
        case {"type": "error", "message": message}:
            return [Step("fails", "Error", _text(message))]
        case {"type": "turn.started" | "item.started" | "item.updated"}:
            return []
    return None


def _of_item(item: object) -> Step:
    match item:
        case {"type": "agent_message", "text": str(text)}:
            return Step("says", "Says", text)
        case {"type": "reasoning", "text": str(text)}:
            return Step("thinks", "Thinks", detail=text)
        case {"aggregated_output": str(output), "exit_code": 0}:
            return Step("output", "Output", detail=output)
        case {"aggregated_output": str(output), "exit_code": status}:
            return Step("fails", "Error", f"Exit status {_text(status)}", output)
        case {"type": "file_change", "changes": list(changes)}:
            paths = (_text(one.get("path")) for one in changes if isinstance(one, dict))
            return Step("does", "Edits", "\n".join(paths))
        case {"type": "error", "message": message}:
            return Step("fails", "Error", _text(message))
        case {"type": str(kind)}:
            return Step("does", "Uses", kind.replace("_", " "), _text(item))
    return Step("text", "", _text(item))


def _text(value: object) -> str:
    match value:
        case str():
            return value
        case [{"text": str(text)}]:
            return text
    return json.dumps(value, ensure_ascii=False)


def _signed(sign: str, text: str) -> str:
    return "\n".join(sign + line for line in text.split("\n"))
