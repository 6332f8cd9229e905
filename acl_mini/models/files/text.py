"""Numbers in a text file: a list, a table, a C array, a printed NumPy array or `$readmemh` data."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import ValidationError
from ...core.tensor import Array

COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|(?://|# |^ *#)[^\n]*", re.DOTALL | re.MULTILINE)
PYTHON_LIST = re.compile(r"\s*(?:\w+\s*=\s*)?(?:[\w.]+\(\s*)?\[")  # x = np.array([
WORD = re.compile(r"""[^\s,;|"'\[\]{}]+""")
INTEGER = re.compile(r"([+-]?\d{1,18})[ul]*")
HEX = re.compile(r"0x([\da-f]{1,16})[ul]*")
# C's suffix f needs a point or an exponent before it: 7f is a byte in hex, not a float.
REAL = re.compile(r"([+-]?(?:(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+|inf|infinity|nan))f?")


def read_numbers(path: Path, dtype: np.dtype[Any], *, bare_hex: bool = False) -> Array:
    """The numbers in file order: int64, or float64 if any is written as a real number.

    A number in hex gives the bits of a `dtype`, so 0x80 is -128 for int8.
    """
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValidationError(
            f"{path} is not UTF-8 text; save it as UTF-8, or name it .bin if it is raw bytes."
        )
    # Line breaks stay, so that an error can give the right line.
    text = COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)
    numbers = []
    for word in WORD.finditer(text, *_values_span(path, text)):
        spelling = word[0].lower().replace("\N{MINUS SIGN}", "-")
        number = _number(f"0x{spelling}" if bare_hex else spelling, dtype)
        if number is None:
            line = text.count("\n", 0, word.start()) + 1
            raise ValidationError(f"{path}, line {line}: {_complaint(word[0], dtype)}")
        numbers.append(number)
    return np.array(numbers)


def _values_span(path: Path, text: str) -> tuple[int, int]:
    """Where the values lie: a declaration, or NumPy's `dtype=`, stands outside the brackets."""
    if (arrays := len(re.findall(r"=\s*\{", text))) > 1:
        raise ValidationError(f"{path} declares {arrays} arrays; keep one tensor in each file.")
    if "{" in text:
        start, end = text.index("{"), text.rfind("}")
    elif opening := PYTHON_LIST.match(text):
        start, end = opening.end(), text.rfind("]")
    else:
        return 0, len(text)
    if end < start:
        raise ValidationError(f"{path} opens a bracket that it never closes; is it cut short?")
    return start, end


def _number(word: str, dtype: np.dtype[Any]) -> float | None:
    if match := INTEGER.fullmatch(word):
        return int(match[1])
    if match := REAL.fullmatch(word):
        return float(match[1])
    if match := HEX.fullmatch(word):
        bits, span = int(match[1], 16), 2 ** (8 * dtype.itemsize)
        # printf("%x") widens a negative int8 to 32 bits first: -128 comes out as ffffff80.
        if bits < span or (dtype.kind == "i" and 2**32 - span // 2 <= bits < 2**32):
            value: float = np.array(bits % span, f"u{dtype.itemsize}").view(dtype).item()
            return value
    return None


def _complaint(word: str, dtype: np.dtype[Any]) -> str:
    if word == "...":
        return "'...' stands for values that were not printed; save the array with np.save()."
    if re.fullmatch(r"(0x)?[\da-f]+", word.lower()):
        return f"{word[:40]!r} is not a value of {dtype}. Hex needs 0x, except in a .hex file."
    return f"{word[:40]!r} is not a number; remove it, or start a comment with # before it."
