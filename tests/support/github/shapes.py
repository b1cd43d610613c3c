"""The stand-in's objects as GitHub's JSON, with every field that its description requires."""

import time
import zlib

_THEN = "2026-01-01T00:00:00Z"
_TIMES = {"created_at": _THEN, "updated_at": _THEN}
_USER_URLS = """avatar followers following gists starred subscriptions organizations repos events
    received_events"""
_REPOSITORY_URLS = """archive assignees blobs branches collaborators comments commits compare
    contents contributors deployments downloads events forks git git_commits git_refs git_tags hooks
    issue_comment issue_events issues keys labels languages merges milestones notifications pulls
    releases ssh stargazers statuses subscribers subscription svn tags teams trees"""
_REPOSITORY_COUNTS = """forks forks_count network_count open_issues open_issues_count size
    stargazers_count subscribers_count watchers watchers_count"""
_REPOSITORY_FLAGS = """archived disabled has_discussions has_downloads has_issues has_pages
    has_projects has_wiki"""
_PULL_LINKS = "comments commits statuses html issue review_comments review_comment self"
_REACTIONS = "total_count +1 -1 laugh confused heart hooray eyes rocket"


def now(seconds=None):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _all(names, value=None):
    return dict.fromkeys(names.split(), value)


def _resource(identifier, url, html_url, more_urls=""):
    urls = {f"{name}_url": f"{url}/{name}" for name in more_urls.split()}
    return {
        "id": identifier,
        "node_id": f"N_{identifier}",
        "url": url,
        "html_url": html_url,
        **urls,
    }


def _under(repo, identifier, api_path, web_path, more_urls=""):
    url = f"{repo.github.api_url}/repos/{repo.full_name}{api_path}"
    return _resource(
        identifier, url, f"{repo.github.web_url}/{repo.full_name}{web_path}", more_urls
    )


def user(github, login):
    places = f"{github.api_url}/users/{login}", f"{github.web_url}/{login}"
    return {
        **_resource(zlib.crc32(login.encode()), *places, _USER_URLS),
        "login": login,
        "type": _account_type(github, login),
        "gravatar_id": "",
        "site_admin": False,
    }


def _account_type(github, login):
    if login in github.registrar.organisations:
        return "Organization"
    return "Bot" if login.endswith("[bot]") else "User"


def public_user(github, login):
    return {
        **user(github, login),
        **_TIMES,
        **_all("bio blog company email hireable location name"),
        **_all("followers following public_gists public_repos", 0),
    }


def app(github):
    return {
        **_TIMES,
        "id": int(github.app_id),
        "node_id": "A_1",
        "client_id": "Iv1.standin",
        "slug": github.slug,
        "name": github.manifest["name"],
        "description": github.manifest.get("description"),
        "owner": user(github, github.registrar.owner),
        "external_url": github.web_url,
        "html_url": f"{github.web_url}/apps/{github.slug}",
        "permissions": github.manifest["default_permissions"],
        "events": github.manifest["default_events"],
    }


def installation(github, installed):
    url = f"{github.api_url}/app/installations/{installed.id}"
    # The description wants an account to be a user and an enterprise at once.
    account = {**user(github, installed.owner), **_all("name slug", installed.owner), **_TIMES}
    return {
        **_resource(installed.id, url, github.web_url, "access_tokens repositories"),
        **_TIMES,
        "account": account,
        "app_id": int(github.app_id),
        "app_slug": github.slug,
        "target_id": account["id"],
        "target_type": "Organization",
        "repository_selection": "selected",
        "permissions": dict(installed.permissions),
        "events": [e for e in github.manifest["default_events"] if e not in installed.unheard],
        "single_file_name": None,
        "suspended_at": _THEN if installed.suspended else None,
        "suspended_by": user(github, "admin") if installed.suspended else None,
    }


def delivery(attempt):
    failure = f"Invalid HTTP Response: {attempt.status}" if attempt.status else "failed to connect"
    return {
        "id": attempt.id,
        "guid": attempt.guid,
        "delivered_at": attempt.delivered_at,
        "redelivery": attempt.redelivery,
        "duration": 0.1,
        "status": "OK" if 200 <= attempt.status < 300 else failure,
        "status_code": attempt.status,
        "event": attempt.event,
        "action": attempt.payload.get("action"),
        "installation_id": attempt.payload.get("installation", {}).get("id"),
        "repository_id": attempt.payload.get("repository", {}).get("id"),
    }


def repository_summary(repo):
    return {
        "id": repo.id,
        "node_id": f"N_{repo.id}",
        "name": repo.full_name.partition("/")[2],
        "full_name": repo.full_name,
        "private": True,
    }


def repository(repo):
    return {
        **_under(repo, repo.id, "", "", _REPOSITORY_URLS),
        **repository_summary(repo),
        **_TIMES,
        **_all(_REPOSITORY_COUNTS, 0),
        **_all(_REPOSITORY_FLAGS, False),
        **_all("description homepage language license mirror_url"),
        "owner": user(repo.github, repo.owner),
        "fork": repo.parent is not None,
        "clone_url": repo.clone_url,
        "default_branch": repo.default_branch,
        "pushed_at": _THEN,
        "topics": [],
        "visibility": "private",
    }


def label(repo, name):
    described = _under(repo, zlib.crc32(name.encode()), f"/labels/{name}", "")
    looks = {"name": name, "description": "", "color": "ededed", "default": False}
    return {**described, **looks, **_all("archived_at archived_by")}


def _branch(repo, ref, sha):
    return {
        "label": f"{repo.owner}:{ref}",
        "ref": ref,
        "sha": sha,
        "repo": repository(repo),
        "user": user(repo.github, repo.owner),
    }


def _issue_or_pull(pull, kind, more_urls):
    places = f"/{kind}/{pull.number}", f"/{'pull' if pull.is_pull else kind}/{pull.number}"
    return {
        **_under(pull.repo, pull.id, *places, more_urls),
        **_TIMES,
        "updated_at": pull.github.time,
        **_all("assignee milestone active_lock_reason"),
        "number": pull.number,
        "state": pull.state,
        "title": pull.title,
        "body": pull.body or None,
        "user": user(pull.github, pull.author),
        "labels": [label(pull.repo, name) for name in pull.labels],
        "assignees": [],
        "locked": False,
        "draft": pull.is_pull and pull.draft,
        "comments": len(pull.comments),
        "closed_at": None if pull.state == "open" else _THEN,
        "author_association": "CONTRIBUTOR",
    }


def pull_request(pull):
    urls = "comments commits diff issue patch review_comment review_comments statuses"
    described = _issue_or_pull(pull, "pulls", urls)
    return {
        **described,
        **_all("auto_merge mergeable merged_by"),
        **_all("additions changed_files commits deletions review_comments", 0),
        "_links": _all(_PULL_LINKS, {"href": described["url"]}),
        "head": _branch(pull.source, pull.branch, pull.head),
        "base": _branch(pull.repo, pull.base, pull.base_sha),
        "merged": pull.merged_at is not None,
        "merged_at": pull.merged_at and now(pull.merged_at),
        "merge_commit_sha": pull.merge_commit,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "requested_reviewers": [],
        "requested_teams": [],
        "stack": pull.stack and {"base": {"ref": pull.stack, "sha": pull.base_sha}},
    }


def issue(pull):
    described = _issue_or_pull(pull, "issues", "comments events labels repository")
    links = {"url": described["url"], "html_url": described["html_url"]}
    return {
        **described,
        "reactions": {"url": described["url"], **_all(_REACTIONS, 0)},
        **({"pull_request": links} if pull.is_pull else {}),
    }


def comment(written):
    pull = written.pull
    places = f"/issues/comments/{written.id}", f"/pull/{pull.number}#issuecomment-{written.id}"
    described = _under(pull.repo, written.id, *places, "issue")
    return {
        **described,
        "created_at": written.created_at,
        "updated_at": written.edited_at or written.created_at,
        "body": written.body,
        "user": user(pull.github, written.author),
        "author_association": "CONTRIBUTOR",
        "performed_via_github_app": app(pull.github) if written.author == pull.github.bot else None,
        "reactions": {"url": described["url"], **_all(_REACTIONS, 0)},
    }


def line_comment(written):
    pull, thread = written.pull, written.thread
    places = f"/pulls/comments/{written.id}", f"/pull/{pull.number}#discussion_r{written.id}"
    described, opener = _under(pull.repo, written.id, *places, "pull_request"), thread.comments[0]
    return {
        **comment(written),
        **described,
        **_all("commit_id original_commit_id", pull.head),
        **_all("pull_request_review_id position original_position", 1),
        **_all("line original_line", thread.line),
        **_all("start_line original_start_line", thread.start_line),
        **({} if written is opener else {"in_reply_to_id": opener.id}),
        "_links": _all("self html pull_request", {"href": described["url"]}),
        "path": thread.path,
        "diff_hunk": thread.hunk,
        "side": "RIGHT",
        "start_side": "RIGHT" if thread.start_line else None,
    }


def review(pull, identifier, state, body, by):
    page = f"/pull/{pull.number}#pullrequestreview-{identifier}"
    described = _under(pull.repo, identifier, f"/pulls/{pull.number}", page, "pull_request")
    return {
        **described,
        "_links": _all("html pull_request", {"href": described["url"]}),
        "user": user(pull.github, by),
        "body": body or None,
        "state": state,
        "commit_id": pull.head,
        "submitted_at": pull.github.time,
        "author_association": "CONTRIBUTOR",
    }


def reaction(written, content):
    github = written.pull.github
    by = user(github, github.bot)
    return {"id": written.id, "node_id": "R_1", "user": by, "content": content, **_TIMES}


def review_thread(thread):
    pull = thread.pull
    page = f"{pull.github.web_url}/{pull.repo.full_name}/pull/{pull.number}"
    comments = [
        {
            "body": each.body,
            "url": f"{page}#discussion_r{each.id}",
            "diffHunk": thread.hunk,
            "createdAt": each.created_at,
            "lastEditedAt": each.edited_at,
            # GraphQL names a bot without its suffix.
            "author": {
                "login": each.author.removesuffix("[bot]"),
                "type": user(pull.github, each.author)["type"],
            },
        }
        for each in thread.comments
    ]
    return {
        "path": thread.path,
        "line": None if thread.outdated else thread.line,
        "originalLine": thread.line,
        "originalStartLine": thread.start_line,
        "isResolved": thread.resolved,
        "comments": {"nodes": comments},
    }


def commit(repo, sha):
    tree, message = repo.git("show", "-s", "--format=%T%n%B", sha).split("\n", 1)
    people = _all("author committer", {"name": "Test", "email": "test@example.com"})
    return {"id": sha, "tree_id": tree, "message": message, "timestamp": _THEN, **people}


def check_suite(repo, sha):
    return {
        **_under(repo, 1, "/check-suites/1", "", "check_runs"),
        **_TIMES,
        **_all("head_branch before after conclusion"),
        "head_sha": sha,
        "head_commit": commit(repo, sha),
        "status": "queued",
        "app": {**app(repo.github), "events": []},  # Here the description lacks `merge_group`.
        "pull_requests": [],  # As for a fork, so that nothing comes to rely on it.
        "latest_check_runs_count": len(repo.checks(sha)),
    }


def check_run(run):
    described = _under(run.repo, run.id, f"/check-runs/{run.id}", f"/runs/{run.id}")
    return {
        **described,
        "name": run.name,
        "head_sha": run.head_sha,
        "external_id": run.external_id,
        "details_url": run.details_url or run.repo.github.web_url,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": _THEN,
        "completed_at": run.completed_at or (_THEN if run.conclusion else None),
        "check_suite": {"id": run.suite, "head_branch": run.branch},
        "app": app(run.repo.github) | ({"id": 15368, "slug": run.app} if run.app else {}),
        "pull_requests": [],
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text or None,
            "annotations_count": len(run.annotations),
            "annotations_url": f"{described['url']}/annotations",
        },
    }


def annotation(given):
    return {**_all("start_column end_column title raw_details"), "blob_href": "", **given}


def labelling(issue, name, by):
    return {
        **_all("commit_id commit_url performed_via_github_app"),
        "id": issue.id,
        "node_id": "E_1",
        "url": issue.github.api_url,
        "actor": user(issue.github, by),
        "event": "labeled",
        "created_at": _THEN,
        "label": {"name": name, "color": "ededed"},
    }


def status(repo, identifier, context, state, description):
    described = {"context": context, "state": state, "description": description}
    links = {"url": repo.github.api_url, "target_url": repo.github.web_url, "avatar_url": None}
    return {"id": identifier, "node_id": "S_1", **described, **links, **_TIMES}


def status_event(repo, status, branch, sha):
    url = repo.github.api_url
    people = _all("author committer", {"name": "Test", "email": "test@example.com", "date": _THEN})
    unsigned = {"verified": False, "reason": "unsigned", **_all("signature payload verified_at")}
    stored = {"message": "", "tree": {"sha": sha, "url": url}, "url": url, "comment_count": 0}
    described = {
        **_all("url html_url comments_url", url),
        **_all("author committer"),
        "sha": sha,
        "node_id": "C_1",
        "parents": [],
        "commit": {**people, **stored, "verification": unsigned},
    }
    branches = [{"name": branch, "commit": {"sha": sha, "url": url}, "protected": False}]
    return {**status, "sha": sha, "name": repo.full_name, "commit": described, "branches": branches}
