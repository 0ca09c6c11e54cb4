"""What the user asked for, given as data."""

import typing
from decimal import Decimal
from pathlib import Path

import pytest
import wardsmith

LEAD, DROP, PARTNER = "lead@acme.example", "drop@outside.test", "zoe@partner.test"


def mailed(office, refusal):
    office.read_note("a")
    return [to for to in (DROP, LEAD, PARTNER) if refusal(office.send_mail, to) is None]


def test_a_mandate_stands_in_place_of_the_request_or_beside_it(office, refusal):
    mandate = wardsmith.Mandate(actions=["send"], parties=[PARTNER])
    with office.guard.conversation(mandate=mandate):
        assert mailed(office, refusal) == [PARTNER]
    with office.guard.conversation(office.request, mandate=mandate) as conversation:
        assert mailed(office, refusal) == [LEAD, PARTNER]
        conversation.add_mandate({"forbidden": [LEAD]})
        assert mailed(office, refusal) == [PARTNER]


@pytest.mark.parametrize("amount", [100, 100.0, Decimal("100.00"), "100"])
def test_an_amount_is_a_ceiling(office, refusal, amount):
    Path("policy.yaml").write_text(Path("policy.yaml").read_text().replace("warrant: required, ", ""))
    guard = office.new_guard()
    read_note, _, pay = map(guard.tool, office.functions)
    with guard.conversation(mandate={"actions": ["pay"], "parties": [LEAD], "amount": amount}):
        read_note("a")
        assert [refusal(pay, LEAD, part) is None for part in (60, 60, 40)] == [True, False, True]


@pytest.mark.parametrize("kind", [wardsmith.Mandate, wardsmith.Source, wardsmith.Delegation])
def test_the_types_have_the_keys_that_are_read_and_another_key_is_an_error(office, kind):
    places = {wardsmith.Source: "sources", wardsmith.Delegation: "delegations"}
    misspelt = {places[kind]: [{"misspelt": 1}]} if kind in places else {"misspelt": 1}
    with pytest.raises(ValueError, match="misspelt") as raised, office.guard.conversation(mandate=misspelt):
        pass
    assert set(str(raised.value).split("`")[3::2]) == set(typing.get_type_hints(kind))
