"""The API under one repository, with the limits that GitHub's description leaves unsaid."""

import base64

from flask import request

from tests.support.github import shapes
from tests.support.github.records import CheckRun
from tests.support.github.routing import Refusal, admit_token, found, operation, page

_PERMISSIONS = {"maintain": "write", "triage": "read"}


def under_repository(route, needs):
    method, _, path = route.partition(" ")
    return operation(f"{method} /repos/{{owner}}/{{repo}}{path}", needs)


@under_repository("GET", "metadata:read")
def get_repository(repo):
    return shapes.repository(repo)


@under_repository("GET /collaborators/{username}/permission", "metadata:read")
def get_permission(repo, username):
    role = found(repo.roles.get(username))
    user = {**shapes.user(repo.github, username), "role_name": role}
    return {"permission": _PERMISSIONS.get(role, role), "role_name": role, "user": user}


@under_repository("GET /contents/{path}", "contents:read")
def get_contents(repo, path):
    name = f"{request.args.get('ref', repo.default_branch)}:{path}"
    kind = found(repo.git("cat-file", "-t", name, check=False) or None)
    if kind == "tree":
        raise Refusal(404, "Not Found")  # GitHub lists the folder; to Gantry both mean "no file".
    content = repo.read_bytes(name)
    small = len(content) <= 1024 * 1024
    return {
        **dict.fromkeys(("git_url", "html_url", "download_url")),
        "_links": {"self": request.url, "git": None, "html": None},
        "type": "file",
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": repo.git("rev-parse", name),
        "size": len(content),
        "url": request.url,
        "encoding": "base64" if small else "none",
        "content": base64.encodebytes(content).decode() if small else "",
    }


@under_repository("GET /git/ref/{ref}", "contents:read")
def get_branch_ref(repo, ref):
    target = {"type": "commit", "sha": found(repo.tip(ref.removeprefix("heads/"))), "url": ""}
    return {"ref": f"refs/{ref}", "node_id": "F_1", "url": request.url, "object": target}


@under_repository("DELETE /git/refs/{ref}", "contents:write")
def delete_ref(repo, ref):
    if not repo.tip(branch := ref.removeprefix("heads/")):
        raise Refusal(422, "Reference does not exist")
    repo.delete_branch(branch, by=repo.github.bot)
    return None, 204


@under_repository("GET /rules/branches/{branch}", "metadata:read")
def list_rules(repo, branch):
    if repo.rulesets is None:
        raise Refusal(403, "Upgrade to GitHub Pro or make this repository public to enable this.")
    return page(repo.github, repo.rulesets.get(branch, []), lambda kind: {"type": kind})


@under_repository("GET /issues/{issue_number}/events", "pull_requests:read")
def list_issue_events(repo, issue_number):
    return page(repo.github, _issue(repo, issue_number, "read").labellings, dict)


@under_repository("GET /pulls", "pull_requests:read")
def list_pulls(repo):
    state = request.args.get("state", "open")
    pulls = [pull for pull in reversed(repo.pulls.values()) if state in (pull.state, "all")]
    pulls = [pull for pull in pulls if request.args.get("base") in (None, pull.base)]
    if ":" in (head := request.args.get("head", "")):  # Without its owner, GitHub ignores it.
        pulls = [pull for pull in pulls if f"{pull.source.owner}:{pull.branch}" == head]
    return page(repo.github, pulls, shapes.pull_request)


@under_repository("POST /pulls", "pull_requests:write")
def create_pull(repo):
    branch, base, title = (request.json[name] for name in ("head", "base", "title"))
    if not (repo.tip(branch) and repo.tip(base)):
        raise Refusal(422, "Validation Failed")
    for pull in repo.pulls.values():
        if (pull.state, pull.source, pull.branch, pull.base) == ("open", repo, branch, base):
            raise _invalid(f"A pull request already exists for {repo.owner}:{branch}.")
    if repo.holds(repo.tip(base), repo.tip(branch)):
        raise _invalid(f"No commits between {base} and {branch}")
    if (draft := request.json.get("draft", False)) and not repo.allows_drafts:
        raise Refusal(422, "Draft pull requests are not supported in this repository.")
    pull = repo.open_pull(branch, base, title, request.json.get("body", ""), by=repo.github.bot)
    pull.draft = draft
    return shapes.pull_request(pull), 201


def _invalid(message):
    refusal = Refusal(422, "Validation Failed")
    refusal.body["errors"] = [{"resource": "PullRequest", "code": "custom", "message": message}]
    return refusal


@under_repository("GET /pulls/{pull_number}", "pull_requests:read")
def get_pull(repo, pull_number):
    return shapes.pull_request(found(repo.pulls.get(pull_number)))


@under_repository("GET /commits/{commit_sha}/pulls", "pull_requests:read")
def list_pulls_with_commit(repo, commit_sha):
    pulls = [
        pull
        for pull in repo.pulls.values()
        if (pull.state == "open" or pull.merge_commit)
        and commit_sha in (pull.merge_commit, *pull.commits)
    ]
    return page(repo.github, pulls, shapes.pull_request)


@under_repository("GET /issues/{issue_number}", "issues:read")
def get_issue(repo, issue_number):
    return shapes.issue(_issue(repo, issue_number, "read"))


@under_repository("GET /issues/{issue_number}/comments", "pull_requests:read")
def list_comments(repo, issue_number):
    return page(repo.github, _issue(repo, issue_number, "read").comments, shapes.comment)


@under_repository("POST /issues/{issue_number}/comments", "pull_requests:write")
def create_comment(repo, issue_number):
    pull = _issue(repo, issue_number, "write")
    return shapes.comment(pull.comment(_comment_body(), by=repo.github.bot)), 201


@under_repository("PATCH /issues/comments/{comment_id}", "pull_requests:write")
def edit_comment(repo, comment_id):
    comment = _comment(repo, comment_id)  # As on GitHub, write permission reaches anyone's.
    comment.edit(_comment_body(), by=repo.github.bot)
    return shapes.comment(comment)


@under_repository("DELETE /issues/comments/{comment_id}", "pull_requests:write")
def delete_comment(repo, comment_id):
    _comment(repo, comment_id).delete(by=repo.github.bot)
    return None, 204


@under_repository("POST /issues/comments/{comment_id}/reactions", "pull_requests:write")
def react(repo, comment_id):
    return _react(_comment(repo, comment_id))


@under_repository("GET /pulls/{pull_number}/comments", "pull_requests:read")
def list_line_comments(repo, pull_number):
    return page(
        repo.github, _line_comments([found(repo.pulls.get(pull_number))]), shapes.line_comment
    )


@under_repository("POST /pulls/{pull_number}/comments/{comment_id}/replies", "pull_requests:write")
def reply_in_thread(repo, pull_number, comment_id):
    threads = {thread.comments[0].id: thread for thread in repo.pulls[pull_number].threads}
    reply = found(threads.get(comment_id)).reply(_comment_body(), by=repo.github.bot)
    return shapes.line_comment(reply), 201


@under_repository("POST /pulls/comments/{comment_id}/reactions", "pull_requests:write")
def react_in_thread(repo, comment_id):
    comments = {comment.id: comment for comment in _line_comments(repo.pulls.values())}
    return _react(found(comments.get(comment_id)))


def _line_comments(pulls):
    comments = (one for pull in pulls for thread in pull.threads for one in thread.comments)
    return sorted(comments, key=lambda comment: comment.id)


def _issue(repo, number, level):
    """One that is no pull request takes a permission of its own."""
    if number in repo.issues:
        admit_token(repo.github).require(repo, f"issues:{level}")
    return found((repo.pulls | repo.issues).get(number))


def _react(comment):
    content = request.json["content"]
    is_new = content not in comment.reactions
    if is_new:
        comment.reactions.append(content)
    return shapes.reaction(comment, content), 201 if is_new else 200


def _comment(repo, comment_id):
    comments = {
        one.id: one for issue in (repo.pulls | repo.issues).values() for one in issue.comments
    }
    _issue(repo, found(comments.get(comment_id)).pull.number, "write")
    return comments[comment_id]


def _comment_body():
    body = request.json["body"]
    _size(body)
    if not body.strip() or len(body) > 65536:
        raise Refusal(422, "Body is blank or too long (maximum is 65536 characters)")
    return body


@under_repository("POST /check-runs", "checks:write")
def create_check_run(repo):
    sha = _commit(repo, request.json["head_sha"])
    run = CheckRun(repo, next(repo.github.ids), request.json["name"], sha)
    _apply(run, request.json)
    repo.check_runs[run.id] = run
    run.announce("created", repo.github.bot)
    return shapes.check_run(run), 201


@under_repository("PATCH /check-runs/{check_run_id}", "checks:write")
def update_check_run(repo, check_run_id):
    run = found(repo.check_runs.get(check_run_id))
    _apply(run, request.json)
    return shapes.check_run(run)


@under_repository("GET /check-runs/{check_run_id}", "checks:read")
def get_check_run(repo, check_run_id):
    return shapes.check_run(found(repo.check_runs.get(check_run_id)))


@under_repository("GET /check-runs/{check_run_id}/annotations", "checks:read")
def list_annotations(repo, check_run_id):
    annotations = found(repo.check_runs.get(check_run_id)).annotations
    return page(repo.github, annotations, shapes.annotation)


@under_repository("GET /commits/{ref}/check-runs", "checks:read")
def list_check_runs(repo, ref):
    runs = repo.checks(_commit(repo, ref), request.args.get("check_name"))
    runs = [run for run in runs if not (run.app and "app_id" in request.args)]
    if request.args.get("filter") != "all":
        runs = list({run.name: run for run in runs}.values())
    return page(repo.github, runs[::-1], shapes.check_run, "check_runs")


def _commit(repo, sha):
    if repo.git("cat-file", "-t", sha, check=False) != "commit":
        raise Refusal(422, f"No commit found for SHA: {sha}")
    return sha


def _apply(run, changes):
    output = changes.get("output", {})
    annotations = output.get("annotations", [])
    _check_limits(changes, output, annotations)
    for name in ("external_id", "details_url", "conclusion", "actions"):
        setattr(run, name, changes.get(name, getattr(run, name)))
    for name in ("title", "summary", "text"):
        setattr(run, name, output.get(name, getattr(run, name)))
    run.annotations = run.annotations + annotations
    run.status = "completed" if run.conclusion else changes.get("status", run.status)


def _check_limits(changes, output, annotations):
    if changes.get("status") == "completed" and "conclusion" not in changes:
        raise Refusal(422, "A completed check run needs a conclusion")
    sizes = [
        *((name, _size(output.get(name, "")), 65535) for name in ("summary", "text")),
        *(("message", _size(each["message"]), 65536) for each in annotations),
        *(("title", len(each.get("title", "")), 255) for each in annotations),
        ("annotations", len(annotations), 50),
        ("actions", len(changes.get("actions", ())), 3),
    ]
    for name, size, limit in sizes:
        if size > limit:
            raise Refusal(422, f"{name} exceeds a maximum size of {limit}")


def _size(text):
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise Refusal(400, "Problems parsing JSON") from None


def graphql(github, token):
    """The queries and the one mutation that Gantry sends."""
    known = {
        "markPullRequestReadyForReview": _mark_ready,
        "reviewThreads": _review_threads,
        "refUpdateRule": _protection,
    }
    [answer] = (each for word, each in known.items() if word in request.json["query"])
    return answer(github, token, request.json["variables"])


def _protection(github, token, variables):
    repo = github.find_repository("{owner}/{name}".format(**variables))
    token.require(repo, "contents:read")
    on = repo.protections.get(variables["ref"].removeprefix("refs/heads/"))
    rule = on and {name: name in on for name in ("requiresSignatures", "requiresLinearHistory")}
    return {"data": {"repository": {"ref": {"refUpdateRule": rule}}}}


def _mark_ready(github, token, variables):
    pulls = (pull for repo in github.repositories for pull in repo.pulls.values())
    [pull] = (each for each in pulls if f"N_{each.id}" == variables["id"])
    for permission in ("pull_requests:write", "contents:write"):
        token.require(pull.repo, permission)
    pull.draft = False
    return {"data": {"markPullRequestReadyForReview": {"pullRequest": {"isDraft": False}}}}


def _review_threads(github, token, variables):
    repo = github.find_repository("{owner}/{name}".format(**variables))
    token.require(repo, "pull_requests:read")
    threads = repo.pulls[variables["number"]].threads
    start = int(variables["after"] or 0)
    end = start + github.page_size
    listed = {
        "pageInfo": {"hasNextPage": end < len(threads), "endCursor": str(end)},
        "nodes": [shapes.review_thread(thread) for thread in threads[start:end]],
    }
    return {"data": {"repository": {"pullRequest": {"reviewThreads": listed}}}}
