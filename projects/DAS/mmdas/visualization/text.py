"""Make users' names fit to print."""
import re

# Control characters, and what stands in for a file name's undecodable bytes.
_UNPRINTABLE = re.compile('[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]')


def printable(text: str) -> str:
    """Replace the characters that no page or font can hold."""
    return _UNPRINTABLE.sub('\ufffd', text)


def short(text: str, length: int = 24) -> str:
    """Cut the middle out of a long name, since names differ at their ends."""
    if len(text) > length:
        head = (length - 1) // 2
        text = f'{text[:head]}…{text[head + 1 - length:]}'
    return printable(text)
