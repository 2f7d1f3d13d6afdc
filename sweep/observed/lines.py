"""Taking out what is not a table from a table's text: comments, and the brackets that Python prints."""

import re

_NUMBERS = r"[-+\d.,;| \t]*"


def opening_comments(text: str) -> list[str]:
    """Without their marks."""
    opening = re.match(r"(?:\s*[#%].*)*", text)
    return re.findall(r"[#%]+ *(.*)", opening[0] if opening else "")


def without_comments(text: str) -> str:
    """Among names, `#tag` may be a node; among numbers it is a comment."""
    if (last := max(text.rfind("#"), text.rfind("%"))) < 0:
        return text
    end = text.find("\n", last) % (len(text) + 1)  # a long file with comments only at its top is spared the search
    head, tail = re.sub(r'(?m)^[ \t"]*[#%]([#% \t].*)?$', "", text[:end]), text[end:]
    head = re.sub(rf"(?m)^({_NUMBERS}\d)[ \t]+# .*$", r"\1", head)
    bare = re.sub(r"(?m)^[ \t]*[#%](?!N/A|[A-Z/0]+[!?]).*$", "", head)  # but not a spreadsheet's #REF!
    bare = re.sub(rf"(?m)^( *\d+[ \t,;|]{_NUMBERS}\d) *#.*$", r"\1", bare) + tail
    return bare if re.fullmatch(r"[-+\d\s.,;|eE]+", bare.rstrip()[-2000:].split("\n", 1)[-1]) else head + tail


def without_notes(text: str) -> str:
    """For columns that spaces separate, where a lone # cannot be part of a name."""
    return re.sub(r'(?m) # [^"\n]*$', "", text)


def without_brackets(text: str) -> str:
    """A list of numbers, or a tuple on each line, becomes plain rows; a tuple that names a node is quoted."""
    if listed := re.fullmatch(r"\s*\[([\d\s.,]*)\]\s*", text):
        return " ".join(listed[1].replace(",", " ").split())
    if text.rstrip().rpartition("\n")[2].lstrip().startswith(("(", "[")):
        text = re.sub(r"(?m)^ *[(\[]((?:[^][()\n]++|\([^()\n]*\))*)[)\]],? *$", r"\1", text)
        text = re.sub(r'\((?<![^\s,;|]\()[^()"\n]*\)(?![^\s,;|])', r'"\g<0>"', text)
    return re.sub(r"(?m)[ \t,;]\{.*\}[ \t]*$", "", text) if "}" in text else text  # networkx's attributes
