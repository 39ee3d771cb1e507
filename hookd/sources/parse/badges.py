"""Reads the status that a badge shows, from the image's address or from the text that describes it."""

import html
import posixpath
import re
from urllib.parse import parse_qs, unquote

from hookd.sources.parse.page import Page
from hookd.sources.parse.status_phrases import bare_status, leading_status
from hookd.sources.parse.vocabulary import STATUS

_IMAGE = re.compile(
    r"!\[(?P<alt>[^\[\]]{0,100}+)\](?:\((?P<address>[^()]{0,500}+)\)|\[[^\[\]]{0,100}+\])?"
    r"|<img\b(?P<attributes>[^<>]{0,700}+)>",
    re.IGNORECASE,
)
_LINK_AROUND_IMAGE = re.compile(r"\[(!\[[^\[\]]{0,100}+\]\([^()]{0,500}+\))\]\([^()]{0,500}+\)")
_ATTRIBUTE = re.compile(r"""\b(alt|src)=["']([^"']*+)""")
_SHIELDS_DASH = re.compile(r"(?<!-)-(?!-)")  # Two dashes stand for a dash in the text.
_LABELLED = re.compile(r"(\w+)\W+(.*)")


def spell_out_badges(text: str, page: Page) -> str:
    """Replace each image in the value of a status field with the status that it shows, if it shows one."""
    shown = (_shown_by(image, page)[1] for image in _IMAGE.finditer(text))
    if not any(shown):
        return text
    return _IMAGE.sub(lambda image: _shown_by(image, page)[1], _LINK_AROUND_IMAGE.sub(r"\1", text))


def status_on_badge(line: str, page: Page) -> str:
    """Return what a badge that is labelled as the status shows, or "" if the line has none."""
    shown = (_shown_by(image, page) for image in _IMAGE.finditer(line))
    return next(
        (message for label, message in shown if _is_status_label(label, page) and not message.isdecimal()), ""
    )


def status_on_lone_badge(line: str, page: Page) -> str:
    """Return the status on an unlabelled badge that has a line to itself, or ""."""
    image = _IMAGE.fullmatch(_LINK_AROUND_IMAGE.sub(r"\1", line))
    label, message = _shown_by(image, page) if image else ("", "")
    return message if not label and bare_status(message, page) else ""


def _shown_by(image: re.Match[str], page: Page) -> tuple[str, str]:
    """Return a badge's label and its message. A reader sees what the address says, so that comes first."""
    attributes = dict(_ATTRIBUTE.findall(html.unescape(image["attributes"] or "")))
    alt = image["alt"] or attributes.get("alt", "")
    address = (image["address"] or attributes.get("src", "")).partition(' "')[0].strip("<> ")
    labelled = _LABELLED.fullmatch(alt)
    in_alt = (labelled[1], labelled[2]) if labelled and _is_status_label(labelled[1], page) else ("", alt)
    name = posixpath.splitext(posixpath.basename(address))[0]
    for label, message in (_in_address(address), in_alt, ("", name)):
        if leading_status(message, page) or (message and _is_status_label(label, page)):
            return label, message
    return "", ""


def _in_address(address: str) -> tuple[str, str]:
    """Return the label and the message in an address of shields.io or badgen.net."""
    path, _, query = address.partition("?")
    if "message" in (values := parse_qs(query)):
        return values.get("label", [""])[0], values["message"][0]
    text = path.partition("/badge/")[2]
    parts = text.split("/")[:2] if "/" in text else _SHIELDS_DASH.split(text)[:-1]  # The last is a colour.
    label, message = (unquote(part).replace("--", "-").replace("_", " ") for part in ["", "", *parts][-2:])
    return label, message


def _is_status_label(label: str, page: Page) -> bool:
    return label.lower() in ("adr", "rfc", "decision") or page.vocabulary.field_name(label) == STATUS
