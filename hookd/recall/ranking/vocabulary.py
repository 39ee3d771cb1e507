"""What hookd knows about words before it has seen a project: which are filler, foreign or common.

The "everyday prompts" are chatter, chores and general questions that anyone might type in any project. A
prompt that resembles them is unlikely to need a record.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from hookd.text.terms import STOP_WORDS, terms, words

DATA = Path(__file__).with_name("data")
COMMON_TERMS_FILE = DATA / "common_terms.txt"

# For each term, the share of passages that have it in software documents at large.
Rates = Mapping[str, float]

# Words that only keep a conversation going. Unlike stop words they are indexed, and an explicit search finds
# them.
FILLER = frozenset(
    """
    able actually agreed ah aha ahead ain alright almost already always another anybody anyone anything
    anyway anywhere around arent awesome away back bad basically best better bit brb brilliant btw bye came
    carry cheers come comes continue cool couldnt enough everyone everything exactly excellent fine first
    fyi gave get gets getting give gives go goes going gone gonna good got gotten great guess hadn haha
    happen happened happens hasn hasnt haven havent hello help heres hey hi hm hmm hold hows huh idk ill imo
    instead k keep keeps kept kk knew know last later leave lgtm like literally lol look looking looks lot
    lots lovely made make makes making many maybe mean means meant mind moment morning nah need needs never
    next nice nobody nope nothing oh ok okay one ones oops perfect perhaps please pls plz pretty probably
    proceed put puts quick quickly quite rather really right said saw say says see seem seems seen sense
    shouldnt simply somebody someone something somewhere soon sorry sound sounds still stop stuff supposed
    sure ta take takes tbh tell tells thank thanks theyre thing things think tho thought thx today told
    tomorrow tonight took tried try trying ty use used uses using wait wanna want wants wasnt way ways well
    went weren werent weve whatever wheres whos whys wonder work worked working works wouldn wouldnt wow
    wrong yeah yep yes yesterday youre yup а в во вы да для же и из или как какая какие какой когда ли мы на
    не но о от по почему с спасибо то у что это я 使用 可以 如何 应该 需要 谢谢
    어떻 떻게 무엇 하나 니까 니다 습니
    """.split()  # noqa: SIM905
)

# The commonest words of German, French, Spanish, Portuguese, Italian and Dutch that are not also English.
FOREIGN = frozenset(
    """
    aber auf bitte das dem den der ein eine einen fur ich ist mit nicht oder sind und von warum welche
    werden wie wir wird zu zum au avec ce cette dans de des du est et je la le les nous pas pourquoi quel
    quelle qui sont sur une vous como con cual del el en es esta este las los para por porque que se un una
    da dos em nao um uma che della di gli il perche sono dit een het hoe niet naar voor waarom wij zijn
    """.split()  # noqa: SIM905
)

# Edits that no decision bears on, even if the prompt mentions the project's own names.
CHORE = re.compile(
    r"\b(?:renam|typo|misspel|spelling|unused|indent|whitespace|reformat|fmt\b|prettier|lint|docstring|jsdoc"
    r"|javadoc|alphabeti|rebas|squash|stash|cherry|merge conflict|one.liner|keybinding|syntax for)",
    re.IGNORECASE,
)

# A pair of characters that holds a Japanese, Korean or Chinese particle or ending.
_GRAMMAR_PAIR = re.compile("^[\u3040-\u309f]|[はをがのにへ은는을를요]$|[的了吗呢吧我你们是什么怎这那请]")


def subject_terms(text: str) -> list[str]:
    """Return the terms of a text in order, without filler."""
    filler = _filler_terms(text)
    return [term for term in terms(text) if term not in filler and not _GRAMMAR_PAIR.search(term)]


def is_english(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    if sum(character > "\u024f" for character in letters) * 4 > len(letters):  # Not a Latin alphabet.
        return False
    return not _is_foreign(words(text))


@cache
def common_rates() -> Rates:
    """Read the rates of common terms. Each line of the file is a rate, followed by the terms that have it."""
    lines = (line.split() for line in COMMON_TERMS_FILE.read_text("utf-8").splitlines())
    return {term: float(rate) for rate, *listed in lines for term in listed}


@cache
def everyday_prompts() -> list[str]:
    return (DATA / "everyday.txt").read_text("utf-8").splitlines()


@cache
def everyday_counts() -> Counter[str]:
    """Count the everyday prompts that have each term."""
    return Counter(term for prompt in everyday_prompts() for term in set(terms(prompt)))


def _filler_terms(text: str) -> set[str]:
    found = words(text)
    filler = FILLER | FOREIGN if _is_foreign(found) else FILLER
    # "worker" and "working" may share a stem, and only one of them is filler.
    return set(terms(" ".join(filler.intersection(found)))) - set(terms(" ".join(set(found) - filler)))


def _is_foreign(found: list[str]) -> bool:
    return len(FOREIGN.intersection(found)) > max(1, len(STOP_WORDS.intersection(found)))
