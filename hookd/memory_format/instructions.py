"""Tells an instruction, such as "Never push to master", from a fact, such as "The cache never expires".

It goes by English grammar: a clause that begins with a command, a word of obligation, or a habit that "we"
always or never have. A fact that is taken for an instruction costs a line in every conversation, and an
instruction that is taken for a fact is still ranked, so the reply to `remember` says which it was.
"""

import re

from hookd.memory_format.model import Memory
from hookd.records import Tier
from hookd.text.sentences import split_sentences

LONGEST_INSTRUCTION = 1000  # A longer text is a document, whatever its mood.


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# These begin a command whatever follows them.
_PLAIN_VERB = _any_of("""
add adhere allow alter annotate announce append apply ask assign assume attach automate avoid be begin bring
choose cite clarify confine confirm consider consult convert create declare define deny deprecate describe
disable discuss enable enclose encode encrypt enforce ensure exclude execute explain expose favor favour
follow forbid generate get give go ignore implement include inform initialise initialize inject inspect
invoke isolate keep let maintain minimise minimize modify normalise normalize notify obey obtain omit
organise organize paginate prefer prepend preserve prevent prioritise prioritize propose protect provide put
redact refer refrain refuse regenerate rely remember remind remove rename replace require resolve respect
respond restrict rotate sanitise sanitize seek send serialise serialize speak specify squash submit summarise
summarize take tell throw translate try use validate verify warn
""")
# These are nouns too, as in "Build times are long", so the rest of the clause decides.
_VERB_OR_NOUN = _any_of("""
access answer back batch benchmark branch build bump cache call cap catch change check clean clear close
comment commit compare copy cover delegate delete deploy do document drop edit emit escape export extract
fail fetch file fix flag format group guard handle hash hold import indent insert install instrument label
leave limit link lint list load lock log look make mark mask match measure mention merge migrate mock model
move name open order parse pass pick pin ping place plan post prefix print profile publish pull push query
quote raise reach read rebase rebuild record refactor reject release reply report request reset restart retry
return reuse revert review round route run save scope search separate set ship show sign skip sort spell
split start state stay stick stop store stub suffix switch sync tag talk target test think throttle track
treat turn type update upgrade version wait work wrap write
""")
_VERB = f"(?:{_PLAIN_VERB}|{_VERB_OR_NOUN})"
_OBJECT = _any_of("a an the all any every each no only it them me us my our your its their this these those")
_LINK = _any_of("""
about after against and as at before by early everywhere first for from if in inside instead into last not
on once only or out over per rather that through to under unless until up using via when whenever with without
""")
_AUXILIARY = _any_of(r"""
is are was were has have had does did can cannot could will would may might
(?:is|are|was|were|has|does|did)n't won't can't don't
""")
_USUAL_IN_FACTS = _any_of("""
takes? took lives? happens? runs? ran fails? failed broke breaks? went goes go comes? came costs? uses?
needs? contains? holds? sits? expires? depends? belongs? lasts? starts? ends? stays? remains? becomes?
became gets? got grew fell rose means? shows? returns? requires? includes? supports? works? owns? exists?
occurs? ships?
""")
# After "we never" or "we don't", these report what is so, and not what is done.
_STATE = _any_of("""
have had know knew own need understand think believe remember see saw seem get got find found hear heard
expect care recall yet did made went ran took came wrote built sent paid met thought kept left lost understood
""")
_PRESENT_ACTION = rf"(?!{_STATE}\b|\w+[^e]ed\b|\w+ing\b|\w*[^su\W]s\b|been\b)\w+"
_ADVERB = r"(?:(?:please|also|just|only|first|then|ever|\w{3,}ly) )*"

_QUOTATION = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|(?<!\w)'[^'\n]+'(?!\w)", re.DOTALL)
_CLAUSE_BREAK = re.compile(r"[;:(] ?| [-–—]+ |[–—]|, (?:so|but) | so (?!that)")
_LABEL = re.compile(r"^(?:\d\.)?\W*(?!never|always|use|avoid|prefer)\w+ \w+: ")  # Such as "Release day: ".
_MARKER = re.compile(r"^[\W\d_]+|[*_]{2}")
_OPENING_PHRASE = re.compile(
    r"(?:when(?:ever)?|if|unless|before|after|while|until|once|for|in|inside|on|at|under|during|with|within|to|"
    r"from|going|by|as|because|since|instead|where|every|each)\b"
)
_SUBORDINATE = re.compile(
    r",|\b(?:when(?:ever)?|if|unless|before|after|because|since|that|which|who|what|where|while|until|once|as|"
    r"why|how|whether|you|we)\b"
)

_COMMAND = re.compile(
    rf"{_ADVERB}(?:(?:never|always),? {_ADVERB}{_PRESENT_ACTION}(?![\w-])|(?:do not|don't|dont|under no) \w|"
    rf"make sure\b|{_PLAIN_VERB}(?= )(?! (?:of|cases?|{_AUXILIARY})\b)|{_VERB_OR_NOUN} {_OBJECT}\b)"
)
# These are commands unless a verb follows, which would make their first words its subject.
_POSSIBLE_COMMAND = re.compile(
    rf"{_ADVERB}(?:(?:{_VERB_OR_NOUN}|no) (?!(?:of|one|longer)\b|\w+[^s\W]s (?!{_LINK}\b|\w+ly\b|x\b))"
    # Any other word is a verb if an object comes straight after it, as in "Quarantine the test".
    rf"|(?!(?:{_LINK}|{_OBJECT}|{_AUXILIARY}|during|since|within|half|both|\w*(?:[^s]s|ed|ing|ly|day))\b)"
    r"[a-z]{3,} (?=(?:an?|the|all|any|every|each|it|them|your) ))(.+)"
)
_STATEMENT = re.compile(
    rf"\b{_AUXILIARY}\b|(?<!\bto )(?<!\band )\b(?!(?:run|use)\b){_USUAL_IN_FACTS}\b|"
    r"\b\w+[^e]ed(?:$| (?:on|in|at|to|by|from|last)\b)"
)
_OBLIGATION = re.compile(
    r"\b(?:must|mustn't|shall|should|shouldn't|ought to|may (?:only|never))\b(?!-)"
    # These are guesses, as in "it must have been the cache" and "it should be fixed by Friday".
    r"(?! have (?:been|\w+ed|\w+en)\b| (?:be (?:fine|ok|okay|enough|ready|done by|fixed|back|why|an? \w*bug)|"
    r"arrive|land|take (?:about|around)|work now)\b)"
    r"|(?:\b(?:is|are)|'s|'re) (?:strictly )?(?:forbidden|prohibited|banned|mandatory|off.limits|"
    r"required (?:for|on|before|in) (?:all|every|any|each|\w+ing)|(?:not|never) (?:allowed|permitted|to be))"
    r"|\b(?:is|are)n't (?:allowed|permitted)|\b(?:our|the) (?:rule|convention|policy) is\b|\bi want you to\b"
    r"|\b(?:is|are) to be \w+ed\b|\b(?:important|essential|best) (?:not )?to\b|\bmay not be \w+ed\b"
    # One party that "has to" do something is a fact about that party.
    r"|\b(?:you|every\w*|each|all|any\w*|always) (?:[\w/-]+ ){0,4}(?:ha(?:s|ve)|needs?) to\b"
    r"|^only (?:\w+ ){1,3}(?:can|may)\b"
)
_HABIT = re.compile(
    rf"\b(?:we|you|i) (?:(?:always|never|only|do not|don't) {_ADVERB}{_PRESENT_ACTION}\b|"
    rf"(?:prefer|avoid|require|forbid)\b|{_VERB} .*(?:, not|\bnever|\binstead of|\brather than)\b)"
    rf"|\b(?:our|the|this) (?:team|project|repo|codebase) (?:always|never) {_VERB}s\b"
)
# With no "the", a subject is a whole class of things, as in "Secrets never go in the repository".
_GENERAL_RULE = re.compile(
    r"(?!(?:the|this|that|these|those|it|they|he|she|there|our|my|its|we|i)\b)(?:[\w/-]+ ){1,4}"
    rf"(?:(?:is|are) (?:always|never) (?:\w+ed|written|kept|done|made|run|sent|built|put)\b|"
    rf"(?:always|never) {_VERB}\b|(?:goes|go|belongs?) (?:in|into|under|next to|beside)\b)"
    r"|(?:all|every) (?:new )?(?:[\w/-]+ ){1,3}(?:needs?|gets?|requires?|go(?:es)? through)\b"
)
_REPORTED = re.compile(r"\b(?:said|says?|thought|thinks|claims?|wonder\w*|asked|whether|fails? with)\b")


def is_always_on_instruction(memory: Memory) -> bool:
    """Tell whether a memory is an always-on rule by its wording, nobody having said how to treat it."""
    is_plain = memory.type == "fact" and memory.tier is Tier.NORMAL
    return is_plain and not (memory.ranked or memory.applies_to) and is_instruction(memory.text)


def is_instruction(text: str) -> bool:
    """Tell whether any sentence of a text says what to do or not to do. Quoted words do not count."""
    if len(text) > LONGEST_INSTRUCTION:
        return False
    plain = _QUOTATION.sub("X", text.replace("’", "'")).lower()
    return any(
        _instructs(" ".join(_MARKER.sub("", clause).split()))
        for sentence in split_sentences(plain, is_chat=True)
        if not sentence.endswith("?")
        for clause in _CLAUSE_BREAK.split(_LABEL.sub("", sentence))
    )


def _instructs(clause: str) -> bool:
    duty = _OBLIGATION.search(clause) or _HABIT.search(clause)
    if duty and not _REPORTED.search(clause, 0, duty.start()):
        return True
    if _is_command(clause) or _GENERAL_RULE.match(clause):
        return True
    if not _OPENING_PHRASE.match(clause):
        return bool(re.search(rf", (?:and )?(?=never|always|do not|don't){_COMMAND.pattern}", clause))
    # The command follows a phrase such as "Before you commit," whose comma may have been left out.
    if "," in clause:
        return any(_is_command(part.strip()) for part in clause.split(",")[1:])
    return bool(re.search(r"(?<!\bwe)(?<!\bto)(?<!\bthey) (?:always|never|use|run|prefer|avoid) ", clause))


def _is_command(clause: str) -> bool:
    if _COMMAND.match(clause):
        return True
    possible = _POSSIBLE_COMMAND.match(clause)
    return bool(possible and not _STATEMENT.search(_SUBORDINATE.split(possible[1])[0]))
