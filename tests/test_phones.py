import pytest

from balcao.phones import e164, phone_key

FORMS = {
    "+5562981230045": ["+55 62 98123-0045", "556281230045", "+55 (062) 8123.0045", "0055 62 9 8123 0045"],
    "+556232230045": ["556232230045", "+55 (62) 3223-0045", "+55 062 3223 0045"],
    "+5555991230045": ["555591230045", "+55 55 99123-0045"],
    "+525512345678": ["5215512345678", "+52 55 1234 5678", "+52 1 55 1234 5678"],
    "+5491123456789": ["5491123456789", "+54 9 11 2345-6789", "+54 011 15 2345-6789"],
    "+5493512345678": ["5493512345678", "+54 351 15 234-5678"],
    "+16505551234": ["+1 (650) 555-1234", "１６５０５５５１２３４", "\u202a+1 650\u2011555\u20111234\u202c"],
}


@pytest.mark.parametrize(("dialable", "forms"), FORMS.items())
def test_every_form_of_a_number_has_one_key_and_one_dialable_form(dialable, forms):
    assert {phone_key(form) for form in forms} == {phone_key(dialable)}
    assert {e164(form) for form in forms} == {dialable}


def test_different_numbers_have_different_keys():
    numbers = [*FORMS, "+5562932230045", "+5561981230045"]
    assert len({phone_key(number) for number in numbers}) == len(numbers)


def test_an_argentine_number_matches_without_its_9_but_is_dialled_as_given():
    assert phone_key("541123456789") == phone_key("5491123456789")
    assert e164("541123456789") == "+541123456789"


@pytest.mark.parametrize("phone", ["", "+", "sem número", "²"])
def test_no_digits_is_no_number(phone):
    assert phone_key(phone) == e164(phone) == ""
