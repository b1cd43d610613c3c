import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from bot.service.web.receiver import MAX_DELIVERY_BYTES
from tests.support.github import GitHub, eventually
from tests.support.service import Gantry
from tests.support.webhooks import remark, signed


class Receiver:
    """A web process without a worker, so that whatever it stores stays on the queue."""

    def __init__(self, gantry, payload):
        self.gantry, self.payload = gantry, payload
        self.body = json.dumps(payload).encode()

    def headers(self, body, **options):
        return signed(self.gantry.github.webhook_secret, body, **options)

    def send(self, body, changes=(), **options):
        """The answer, and the payloads that were stored for it."""
        before = {job.workflow_id for job in self.gantry.unfinished_jobs()}
        headers = self.headers(body, **options) | dict(changes)
        answer = self.gantry.post("/webhook", body, headers=headers)
        new = [job for job in self.gantry.unfinished_jobs() if job.workflow_id not in before]
        return answer, [json.loads(job.input["args"][0])["payload"]["payload"] for job in new]


@pytest.fixture(scope="module")
def receiver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("receiver")
    with GitHub(folder / "github") as github, Gantry(folder, github) as gantry:
        payload = remark(github)
        gantry.start("web")
        yield Receiver(gantry, payload)


def test_a_delivery_is_stored_by_the_time_it_is_answered(receiver):
    answer, stored = receiver.send(receiver.body)
    assert (answer.status_code, stored) == (202, [receiver.payload])


def test_a_form_encoded_delivery_is_the_same_delivery(receiver):
    body = urlencode({"payload": receiver.body}).encode()
    answer, stored = receiver.send(body, {"Content-Type": "application/x-www-form-urlencoded"})
    assert (answer.status_code, stored) == (202, [receiver.payload])


def test_json_labelled_as_a_form_is_read_as_json(receiver):
    label = {"Content-Type": "application/x-www-form-urlencoded"}
    assert receiver.send(receiver.body, label)[1] == [receiver.payload]


@pytest.mark.parametrize(
    "signature", [None, "", "sha256=", "sha256=" + "0" * 64, "sha1=" + "0" * 40, "sha256=é"]
)
def test_a_forged_delivery_gets_401(receiver, signature):
    answer, stored = receiver.send(receiver.body, {"X-Hub-Signature-256": signature})
    assert (answer.status_code, stored) == (401, [])


def test_a_forgery_does_not_use_up_the_id_of_a_real_delivery(receiver):
    receiver.send(receiver.body, {"X-Hub-Signature-256": "sha256=0"}, delivery="contested")
    assert receiver.send(receiver.body, delivery="contested")[0].status_code == 202


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe\xfd",
        b"payload=",
        b"payload=%7B",
        b"[" * 100_000,
        b"{}",
    ],
    ids=lambda body: repr(body[:12]),
)
def test_a_malformed_body_gets_400(receiver, body):
    answer, stored = receiver.send(body)
    assert (answer.status_code, stored) == (400, [])


@pytest.mark.parametrize("header", ["X-GitHub-Delivery", "X-GitHub-Event"])
@pytest.mark.parametrize("value", [None, "two words", "x" * 200])
def test_a_missing_or_malformed_header_gets_400(receiver, header, value):
    answer, stored = receiver.send(receiver.body, {header: value})
    assert (answer.status_code, stored) == (400, [])
    assert header in answer.text


def test_a_payload_that_lacks_a_field_is_told_which(receiver):
    body = json.dumps({**receiver.payload, "comment": None}).encode()
    answer, _ = receiver.send(body)
    assert answer.status_code == 400
    assert "comment" in answer.text.partition(":")[2]


@pytest.mark.parametrize("event", ["ping", "star", "an_event_of_the_future"])
def test_an_event_of_no_use_is_acknowledged_and_not_stored(receiver, event):
    answer, stored = receiver.send(b'{"zen": "Keep it logically awesome."}', event=event)
    assert (answer.status_code, answer.text, stored) == (200, "ignored\n", [])


def test_a_delivery_of_exactly_25_mb_is_taken(receiver):
    answer, stored = receiver.send(receiver.body.ljust(MAX_DELIVERY_BYTES))
    assert (answer.status_code, stored) == (202, [receiver.payload])


def test_a_larger_one_gets_413_before_its_body_is_read(receiver):
    connection = http.client.HTTPConnection(receiver.gantry.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/webhook", headers={"Content-Length": MAX_DELIVERY_BYTES + 1})
    assert connection.getresponse().status == 413
    connection.close()


def test_a_sender_that_writes_all_of_a_larger_one_first_still_hears_413(receiver):
    body = receiver.body.ljust(MAX_DELIVERY_BYTES + 1024 * 1024)
    connection = http.client.HTTPConnection(receiver.gantry.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/webhook", body, receiver.headers(body))
    assert connection.getresponse().status == 413
    connection.close()


def test_a_larger_one_of_unstated_length_gets_413_too(receiver):
    body = receiver.body.ljust(MAX_DELIVERY_BYTES + 1)
    answer = receiver.gantry.post("/webhook", iter([body]), headers=receiver.headers(body))
    assert answer.status_code == 413


def test_repeats_and_odd_text_on_each_database(deploy, github, database_url):
    payload = remark(github) | {"note": "NUL \0, half a pair \ud83d, é"}
    gantry = deploy(github, GANTRY_DATABASE_URL=database_url)
    gantry.start("web")
    body = json.dumps(payload).encode()
    headers = signed(github.webhook_secret, body, delivery="once")

    with ThreadPoolExecutor(8) as senders:
        answers = senders.map(lambda _: gantry.post("/webhook", body, headers=headers), range(8))
        assert sorted(answer.status_code for answer in answers) == [200] * 7 + [202]
    gantry.start("worker")
    gantry.settle()
    assert gantry.post("/webhook", body, headers=headers).text == "repeat\n"

    gantry.settle()
    assert [r["delivery"] for r in gantry.logged("Job done") if r["job"] == "delivery"] == ["once"]


def test_a_pull_requests_deliveries_are_handled_in_the_order_they_came(
    deploy, github, database_url
):
    body = json.dumps(remark(github)).encode()
    gantry = deploy(github, GANTRY_DATABASE_URL=database_url)
    gantry.start("web")
    ids = list("edcba")  # Against the alphabet, by which the queue breaks a tie.
    for each in ids:
        gantry.post("/webhook", body, headers=signed(github.webhook_secret, body, delivery=each))

    gantry.start("worker")
    gantry.settle()

    assert [r["delivery"] for r in gantry.logged("Job done") if r["job"] == "delivery"] == ids


def test_a_delivery_that_was_answered_survives_a_kill(deploy, github):
    body = json.dumps(remark(github)).encode()
    gantry = deploy(github)
    web = gantry.start("web")
    gantry.post("/webhook", body, headers=signed(github.webhook_secret, body, delivery="kept"))
    web.kill()

    gantry.start()
    assert eventually(lambda: gantry.logged("Job done"))[0]["delivery"] == "kept"
