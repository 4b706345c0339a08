"""Seeds for the tests that make their own input. OPMINT_SEEDS=100:400 tries others."""

import os
import re

TOKEN = re.compile(r"\d+\.\d+|\w+|\s+|\*\*|//|[<>=!]=|.")


def seeds(count):
    return range(*map(int, os.environ.get("OPMINT_SEEDS", f"0:{count}").split(":")))


def damaged(generator, text, words=(), times=1):
    """Some tokens are replaced, mostly by one of their kind, from the text or from `words`."""
    tokens = TOKEN.findall(text)
    for _ in range(times):
        at = generator.randrange(len(tokens))
        pool = generator.choice([words or tokens, tokens, tokens, [""]])
        alike = [word for word in pool if _kind(word) == _kind(tokens[at])]
        tokens[at] = generator.choice(alike or pool)
    return "".join(tokens)


def _kind(token):
    return token[:1].isalnum() or token[:1] == "_", token.isspace()
