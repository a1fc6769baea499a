"""Bytes to text, for every text format."""
import charset_normalizer


def decode(data: bytes) -> str:
    """Decode a text file, with every line ending in a line feed."""
    # Numbers are ASCII, so Latin-1 can stand in for any legacy code page.
    text = charset_normalizer.from_bytes(
        data, cp_isolation=['ascii', 'utf_8', 'utf_16', 'latin_1'],
        threshold=100, preemptive_behaviour=False).best()
    return str(text).replace('\r\n', '\n').replace('\r', '\n')
