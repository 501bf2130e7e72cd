"""Seeded damage. `FUZZ=50 pytest tests/fuzz` tries fifty times as much of it."""

import contextlib
import os
import random
import re

from recordings.errors import StudioError

WORDS = [
    *("", " ", "0", "-1", "1", "2", "0.5", "1e-320", "1e308", "-1e308", "1e999", "nan", "inf"),
    *("9" * 400, "9" * 5000, "true", "[]", "[[1]]", "{}", '""', "1979-05-27", "0 0 0", "1 2"),
    *("é", "\0", "٣", "%s", "{0}", "world", "a/b", "a.x", '"', "\n", ","),
]
_WORD = re.compile(r"[\w.+-]+")


def rounds(count):
    return [random.Random(seed) for seed in range(count * int(os.environ.get("FUZZ", 1)))]


@contextlib.contextmanager
def worked_or_explained(given):
    try:
        yield
    except StudioError:
        pass
    except Exception as error:
        error.add_note(f"Given: {given!r:.3000}")
        raise


def damaged_bytes(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(len(content) + 1)
        new = chance.choice([b"", b"\0", b"\xff", b"\x7f", b"\x80", chance.randbytes(1)])
        content[at : at + chance.choice([0, 1, 1, 1, 4])] = new * chance.choice([1, 1, 1, 4])
    return bytes(content)


def damaged_text(text, chance):
    """Words are replaced by awkward ones or by each other, and lines are lost or repeated."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        words, lines = list(_WORD.finditer(text)), text.splitlines(keepends=True)
        if words and chance.random() < 0.8:
            old, new = chance.choice(words), chance.choice([*WORDS, *[chance.choice(words)[0]] * 8])
            text = text[: old.start()] + new + text[old.end() :]
        elif lines:
            at = chance.randrange(len(lines))
            lines[at : at + 1] = [lines[at]] * chance.choice([0, 2])
            text = "".join(lines)
    return text


def damaged_data(value, chance):
    """JSON data with one part replaced or gone."""
    if isinstance(value, dict | list) and value and chance.random() < 0.85:
        copy = value.copy()
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.2:
            del copy[key]
        else:
            copy[key] = damaged_data(value[key], chance)
        return copy
    odd = [None, True, -1, 2**70, float("nan"), "", "/", "time", "a\0", "\ud800", [], [[]], {}]
    return chance.choice(odd)
