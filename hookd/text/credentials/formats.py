"""Finds the credentials that their own form gives away: private keys, and the tokens of known services."""

import re
from collections.abc import Iterator

from hookd.text.credentials import Span

# Each pattern comes with substrings that its tokens contain. Looking for those first keeps clean text cheap.
_VENDOR_TOKENS = tuple(
    (hints, re.compile(rf"(?<![A-Za-z0-9_-])(?:{pattern})"))
    for hints, pattern in (
        (("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}\b"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{20,}"),
        (("github_pat_",), r"github_pat_\w{22,}"),
        (("glpat-", "glrt-", "gldt-"), r"gl(?:pat|rt|dt)-[\w-]{20,}"),
        (("sk-",), r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
        (("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
        (("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
        (("hooks.slack.com",), r"(?<=hooks\.slack\.com/services/)T\w{2,20}/B\w{2,20}/\w{16,}"),
        (("/api/webhooks/",), r"(?<=/api/webhooks/)\d{15,22}/[\w-]{40,}"),
        (("AIza", "GOCSPX-", "ya29."), r"(?:AIza|GOCSPX-|ya29\.)[\w-]{24,}"),
        (("npm_", "hf_", "gsk_", "dop_v1_", "shpat_"), r"(?:npm|hf|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,}"),
        (("pypi-Ag", "hvs.", "lin_api_"), r"(?:pypi-Ag|hvs\.|lin_api_)[\w-]{24,}"),
        (("SG.",), r"SG\.[\w-]{16,40}\.[\w-]{16,}"),
        (("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
        (("xai-", "pplx-", "r8_", "nvapi-"), r"(?:xai-|pplx-|r8_|nvapi-)[A-Za-z0-9][\w-]{30,}"),
        (("dckr_pat_", "glsa_", "sntry", "sbp_"), r"(?:dckr_pat|glsa|sntry[su]|sbp)_[\w+/=-]{24,}"),
        (("ATATT", "PMAK-", "tskey-", "dp.st."), r"(?:ATATT|PMAK-|tskey-|dp\.st\.)[\w.=-]{30,}"),
        (("dapi",), r"dapi[0-9a-f]{32}"),
        ((":AA",), r"(?:bot)?\d{8,10}:AA[\w-]{33}"),
        (("eyJ",), r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    )
)
_YOUR = re.compile("your|Your|YOUR")  # As in ghp_YourTokenHere.
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE_GAP = r"(?:[\s>\"',]|\\[nr]){0,40}+"
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,80}"
_KEY_MATERIAL = re.compile(
    rf"(?:{_KEY_LINE_GAP}(?:{_KEY_LINE}))++(?:{_KEY_LINE_GAP}[A-Za-z0-9+/=]{{1,15}}+(?={_KEY_LINE_GAP}(?:-----END|=)))*+"
)


def find(text: str) -> Iterator[Span]:
    position = 0
    while header := _PRIVATE_KEY.search(text, position):
        body = _KEY_MATERIAL.match(text, header.end())
        position = (body or header).end()
        if body:
            yield body.span()
    for hints, pattern in _VENDOR_TOKENS:
        if any(hint in text for hint in hints):
            yield from (match.span() for match in pattern.finditer(text) if not _YOUR.search(match[0]))
