import re

from tests.guard.histories import merge
from tests.support.programs import PROJECT, gantry
from tests.support.scenario import PRICING


def without_ids(text):
    return re.sub(r"\b[0-9a-f]{12}\b", "ID", text)


def test_the_manuals_audit_is_what_the_command_prints(checkout):
    ours = {"pricing.py": PRICING.replace("4 + weight", "5 + weight")}
    checkout.commit("Start", {"pricing.py": PRICING})
    checkout.git("branch", "shipping")
    checkout.commit("Raise the tax rate", {"pricing.py": PRICING.replace("0.19", "0.21")})
    checkout.git("switch", "-q", "shipping")
    checkout.commit("Charge more for shipping", ours)
    merge(checkout, ours, "Merge branch 'main' into shipping")

    printed = gantry("audit", cwd=checkout.path).stdout
    shown = re.search(r"\$ gantry audit\n(.*?)```", (PROJECT / "docs/audit.md").read_text(), re.S)
    assert without_ids(shown[1]).split() == without_ids(printed).split(), printed
