"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """On one line, with nothing that a terminal would act on."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
