import pytest

from bot.service.context import Service
from bot.service.database import prepare_database
from bot.service.worker.sweeps import recover_deliveries
from bot.settings import Settings
from tests.support.github.deliveries import Delivery

pytestmark = pytest.mark.slow


def test_only_deliveries_of_use_are_asked_for_and_within_githubs_limit(github, monkeypatch):
    missed = [("check_run", "completed")] * 100 + [("issue_comment", "created")] * 99
    for number, (event, action) in enumerate([*missed, ("check_run", "rerequested")]):
        github.courier.send(Delivery(event, {"action": action}, f"guid-{number}", "secret"))
    github.flush()
    for name, value in github.environment.items():
        monkeypatch.setenv(name, str(value))
    service = Service(Settings())
    prepare_database(service.engine, service.settings)

    def sweep():
        before = len(github.deliveries)
        recover_deliveries(service)
        asked = github.deliveries[before:]
        for delivery in asked:
            delivery.status = 202
        return [delivery.guid for delivery in asked]

    first, second, third = sweep(), sweep(), sweep()
    service.engine.dispose()

    assert 2 * len(first) <= 180 and third == []
    assert first + second == [f"guid-{number}" for number in range(100, 200)]
