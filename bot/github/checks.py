"""Create or update a check run. Safe to repeat, also after a lost response.

GitHub shows the newest run of a name. A completed run can't be reopened, and annotations can
only be added, so where an edit can't reach the wanted state a new run takes the old one's place.
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from bot.github.errors import GitHubError
from bot.github.limits import ANNOTATIONS_PER_REQUEST, OUTPUT_LIMIT, TITLE_LIMIT, fit
from bot.github.model import CheckRun
from bot.github.repository import RepositoryClient
from bot.github.transport import with_retries
from bot.report.check_report import Annotation, Button, CheckReport, Conclusion

_Json = dict[str, Any]

_ANNOTATION_FIELDS = ("path", "start_line", "end_line", "annotation_level", "title", "message")


@dataclass(frozen=True)
class Check:
    name: str
    head_sha: str
    external_id: str
    title: str
    summary: str
    text: str = ""
    conclusion: Conclusion | None = None  # None while in progress.
    details_url: str | None = None
    annotations: tuple[Annotation, ...] = ()
    buttons: tuple[Button, ...] = ()  # GitHub doesn't give these back: they change with the text.

    @classmethod
    def saying(
        cls, report: CheckReport, name: str, sha: str, external_id: str, details_url: str | None
    ) -> Self:
        return cls(name, sha, external_id, details_url=details_url, **vars(report))


def check_runs(client: RepositoryClient, name: str, sha: str) -> list[CheckRun]:
    """The App's runs of this name on a commit, oldest first."""
    query: _Json = {"check_name": name, "app_id": client.identity.id, "filter": "all"}
    found = client.items(f"/commits/{sha}/check-runs", query, "check_runs")
    return sorted(map(CheckRun.model_validate, found), key=lambda run: run.id)


def set_check(client: RepositoryClient, check: Check) -> None:
    """Make `check` the newest run of its name on its commit, and the only one left open."""
    run, lacking = with_retries(lambda: _find_or_create(client, check))
    while len(lacking) > ANNOTATIONS_PER_REQUEST:
        batch, lacking = lacking[:ANNOTATIONS_PER_REQUEST], lacking[ANNOTATIONS_PER_REQUEST:]
        run = _update(client, run, {"output": _output(check)}, batch)
    if lacking or not _is_up_to_date(run, check):
        _update(client, run, _content(check), lacking)


def close_checks(
    client: RepositoryClient, name: str, sha: str, conclusion: Conclusion, title: str, summary: str
) -> None:
    """End the App's runs of this name that are still in progress on a commit."""
    try:
        runs = check_runs(client, name, sha)
    except GitHubError as error:
        if error.status in (404, 422):  # A force-push left the commit behind, and it is gone.
            return
        raise
    for run in runs:
        _close(client, run, conclusion, title, summary)


def _find_or_create(client: RepositoryClient, check: Check) -> tuple[CheckRun, list[_Json]]:
    """The run that is to show `check`, and the annotations that it still lacks."""
    wanted = [_annotation(each) for each in check.annotations]
    runs = check_runs(client, check.name, check.head_sha)
    lacking = (
        _missing_annotations(client, runs[-1], wanted)
        if runs and _can_reuse(runs[-1], check)
        else None
    )
    for replaced in runs if lacking is None else runs[:-1]:
        _close(client, replaced, "cancelled", "Replaced", "A newer check took this one's place.")
    if lacking is not None:
        return runs[-1], lacking

    first, rest = wanted[:ANNOTATIONS_PER_REQUEST], wanted[ANNOTATIONS_PER_REQUEST:]
    # The conclusion goes with the last annotations, so that a completed check is whole.
    content = {"status": "in_progress"} if rest else _content(check)
    body = {
        **content,
        "name": check.name,
        "head_sha": check.head_sha,
        "external_id": check.external_id,
        "output": {**_output(check), "annotations": first},
    }
    return CheckRun.model_validate(client.attempt("POST", "/check-runs", body)), rest


def _can_reuse(run: CheckRun, check: Check) -> bool:
    reopens = run.status == "completed" and check.conclusion is None
    return run.external_id == check.external_id and not reopens


def _missing_annotations(
    client: RepositoryClient, run: CheckRun, wanted: list[_Json]
) -> list[_Json] | None:
    """None where the run has an annotation that is not wanted."""
    if not run.output.annotations_count:
        return wanted
    missing = Counter(map(_annotation_key, wanted))
    missing.subtract(map(_annotation_key, client.items(f"/check-runs/{run.id}/annotations")))
    if -missing:  # Negating a Counter keeps only the counts that were below zero.
        return None
    return [dict(zip(_ANNOTATION_FIELDS, each, strict=True)) for each in missing.elements()]


def _annotation_key(annotation: _Json) -> tuple[object, ...]:
    return tuple(annotation[field] or "" for field in _ANNOTATION_FIELDS)


def _update(client: RepositoryClient, run: CheckRun, content: _Json, new: list[_Json]) -> CheckRun:
    path = f"/check-runs/{run.id}"
    body = {**content, "output": {**content["output"], "annotations": new}}

    def append() -> CheckRun:
        # A repeat would add the annotations twice; their count tells whether a lost try landed.
        now = CheckRun.model_validate(client.get(path)) if new else run
        if now.output.annotations_count > run.output.annotations_count:
            return now
        return CheckRun.model_validate(client.attempt("PATCH", path, body))

    return with_retries(append)


def _close(
    client: RepositoryClient, run: CheckRun, conclusion: Conclusion, title: str, summary: str
) -> None:
    if run.status != "completed":
        output = {"title": title, "summary": summary, "text": ""}
        body = {"status": "completed", "conclusion": conclusion, "output": output}
        with_retries(partial(client.attempt, "PATCH", f"/check-runs/{run.id}", body))


def _is_up_to_date(run: CheckRun, check: Check) -> bool:
    return (
        run.conclusion == check.conclusion
        and check.details_url in (None, run.details_url)
        and run.output.model_dump(exclude={"annotations_count"}) == _output(check)
    )


def _content(check: Check) -> _Json:
    content: _Json = {
        "status": "completed" if check.conclusion else "in_progress",
        "conclusion": check.conclusion,
        "details_url": check.details_url,
        "output": _output(check),
        "actions": [vars(button) for button in check.buttons],
    }
    return {name: value for name, value in content.items() if value is not None}


def _output(check: Check) -> _Json:
    return {
        "title": fit(check.title, TITLE_LIMIT),
        "summary": fit(check.summary, OUTPUT_LIMIT),
        "text": fit(check.text, OUTPUT_LIMIT),
    }


def _annotation(annotation: Annotation) -> _Json:
    line = max(annotation.line, 1)
    return {
        "path": annotation.path.encode(errors="replace").decode(),
        "start_line": line,
        "end_line": line,
        "annotation_level": annotation.level,
        "title": fit(annotation.title, TITLE_LIMIT),
        "message": fit(annotation.message, OUTPUT_LIMIT),
    }
