"""MATLAB 5 files of numbers, text, cells and structs: all that HICO-DET's hold.

SciPy reads them too, but would add 150 MB to the install.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from whodoes.datasets.lines import MAX_FILE_BYTES, opened, too_large
from whodoes.errors import InputError

HEADER_BYTES, SIGNATURE = 128, b"\x00\x01IM"
# The types of elements.
COMPRESSED = 15
NUMBERS = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8"}
NUMBERS |= {12: "<i8", 13: "<u8"}
ENCODINGS = {1: "latin-1", 2: "latin-1", 4: "utf-16-le", 16: "utf-8", 17: "utf-16-le"}
# The classes of arrays.
CELL, STRUCT, TEXT, NUMERIC = 1, 2, 4, range(6, 16)
# A variable's name is within this many of its first bytes.
NAME_WITHIN = 512

_TAG = struct.Struct("<II")


def read_variable(path: Path, name: str) -> Any:
    """None if the file has no such variable.

    A cell or struct array becomes a list, a struct a dictionary, and one number or struct itself.
    """
    with opened(path, "rb") as file:
        content = memoryview(file.read())
    try:
        if content[HEADER_BYTES - len(SIGNATURE) : HEADER_BYTES] != SIGNATURE:
            raise ValueError("its header is another's")
        for kind, stored in _elements(content[HEADER_BYTES:]):
            start = _unpacked(stored, NAME_WITHIN) if kind == COMPRESSED else stored
            if _heading(_elements(start))[2] == name.encode():
                whole = _unpacked(stored, MAX_FILE_BYTES) if kind == COMPRESSED else stored
                if len(whole) + _TAG.size >= MAX_FILE_BYTES:
                    raise too_large(f"{path}, unpacked")
                return _array(whole)
    except InputError:
        raise
    except (ValueError, LookupError, RecursionError, StopIteration, struct.error, zlib.error):
        raise InputError(
            path, "damaged, or not a MATLAB 5 file. Copy it again, or save it with -v7."
        ) from None
    return None


def _unpacked(stored: memoryview, most: int) -> memoryview:
    """The array inside a compressed element, or its first bytes."""
    stream = zlib.decompressobj()
    content = stream.decompress(stored, most)
    if len(content) < most and not stream.eof:
        raise ValueError("it is cut short")
    return memoryview(content)[_TAG.size :]


def _elements(content: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Each one's type and bytes."""
    at = 0
    while at < len(content):
        kind, size = _TAG.unpack_from(content, at)
        if small := kind >> 16:
            # Up to four bytes share the tag.
            yield kind & 0xFFFF, content[at + 4 : at + 4 + small]
            at += 8
        else:
            yield kind, content[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == COMPRESSED else -size % 8)


def _heading(parts: Iterator[tuple[int, memoryview]]) -> tuple[int, tuple[int, ...], memoryview]:
    """An array's class, shape and name."""
    flags, sides, name = next(parts)[1], next(parts)[1], next(parts)[1]
    return flags[0], struct.unpack(f"<{len(sides) // 4}I", sides), name


def _array(content: memoryview) -> Any:
    if not content:
        return []
    parts = _elements(content)
    kind, shape, _ = _heading(parts)
    count = math.prod(shape)
    if kind in NUMERIC:
        stored, data = next(parts)
        values = np.frombuffer(data, NUMBERS[stored])
        return values.item() if count == 1 else values.reshape(shape, order="F")
    if kind == TEXT:
        stored, data = next(parts)
        text, rows = str(data, ENCODINGS[stored]), shape[0]
        return (
            text if rows < 2 else [text[row::rows].rstrip() for row in range(min(rows, len(text)))]
        )
    if kind == CELL:
        return _arrays(parts, count)
    if kind != STRUCT:
        raise ValueError(f"an array of class {kind}")
    (width,), names = struct.unpack("<I", next(parts)[1]), bytes(next(parts)[1])
    keys = [
        names[at : at + width].partition(b"\0")[0].decode() for at in range(0, len(names), width)
    ]
    fields = iter(_arrays(parts, count * len(keys)))
    structs = [dict(zip(keys, row, strict=True)) for row in zip(*[fields] * len(keys), strict=True)]
    return structs[0] if len(structs) == 1 else structs


def _arrays(parts: Iterator[tuple[int, memoryview]], count: int) -> list[Any]:
    if len(found := [_array(content) for _, content in parts]) != count:
        raise ValueError("an array is cut short")
    return found
