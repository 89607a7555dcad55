"""Phone numbers with a country code, in the several forms that one number takes."""

import re

# A trunk zero, as in +55 (062), is never dialled from abroad. Mobiles began with 6 to 9 before they all
# gained a leading 9, and WhatsApp still names older accounts without it; landlines begin with 2 to 5.
_BRAZIL = re.compile(r"550?([1-9]{2})(?:9?([6-9]\d{7})|(9?[0-5]\d{7}))")
# Mexico no longer dials the 1 before a mobile, but WhatsApp keeps it.
_MEXICO = re.compile(r"521(\d{10})")
# At home, Argentina marks a mobile with 15 after the area code; from abroad, with 9 before it.
_ARGENTINA_AT_HOME = re.compile(r"549?0?(?=\d{12}$)(11|[23]\d{2,3})15(\d{6,8})")
_ARGENTINA = re.compile(r"54(9?)0?([123]\d{9})")


def e164(phone: str) -> str:
    """The number as dialled from abroad, with its +, or "" if there are no digits."""
    digits = "".join(str(int(digit)) for digit in re.findall(r"\d", phone)).removeprefix("00")
    if match := _BRAZIL.fullmatch(digits):
        area, mobile, other = match.groups()
        return f"+55{area}9{mobile}" if mobile else f"+55{area}{other}"
    if match := _MEXICO.fullmatch(digits):
        return f"+52{match[1]}"
    if match := _ARGENTINA_AT_HOME.fullmatch(digits):
        return f"+549{match[1]}{match[2]}"
    if match := _ARGENTINA.fullmatch(digits):
        return f"+54{match[1]}{match[2]}"
    return f"+{digits}" if digits else ""


def phone_key(phone: str) -> str:
    """The same digits for every form of one number. For comparing, never for dialling."""
    digits = e164(phone).removeprefix("+")
    match = _ARGENTINA.fullmatch(digits)
    return f"54{match[2]}" if match else digits
