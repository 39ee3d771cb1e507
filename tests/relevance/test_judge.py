import zlib

import numpy as np
import pytest
from msgspec.structs import replace

from hookd.index.corpus import Corpus
from hookd.recall.ranking.calibration import calibration, everyday_vectors
from hookd.recall.ranking.gate import Verdict, judge
from hookd.recall.ranking.query import read_prompt
from hookd.recall.ranking.vocabulary import everyday_prompts
from hookd.records import Kind
from tests.relevance.records import DATABASE, HANDBOOK, MONEY, SHOP, WEBHOOKS, decision, document, memory

SIZES = pytest.mark.parametrize("records", [[MONEY], SHOP, SHOP + HANDBOOK], ids=len)
UNRELATED = [
    "what is the capital of France?",
    "write a poem about the sea",
    "run the tests",
    "fix the bug",
    "thanks, that works",
    "how do we handle internationalisation of the user interface?",
    "My tomatoes did badly last year and I wonder whether the soil is to blame. My neighbour says to use "
    "compost and to keep the seeds somewhere dry. What would you plant on a plot that faces north?",
]


@SIZES
def test_an_obvious_match_is_quoted_alone(project, mode, records):
    first, *others = project(records, mode).judged("how do we store money amounts?").candidates
    assert (first.record, first.verdict) == (MONEY, Verdict.QUOTE)
    assert all(other.verdict is Verdict.HOLD for other in others)


@SIZES
@pytest.mark.parametrize("prompt", UNRELATED, ids=lambda prompt: prompt[:20])
def test_an_unrelated_prompt_gets_silence(project, mode, records, prompt):
    assert project(records, mode).shown(prompt) == []


def test_meaning_finds_a_task_that_would_break_a_decision(project):
    assert project(SHOP + HANDBOOK).shown("add a price field as a float") == [MONEY]


@pytest.mark.parametrize(
    "prompt",
    [
        "flurbwick",
        "please tidy the flurbwick thing and add some logging while you are there",
        "what is MAX_HOOK_TRIES set to?",
        "where does maxHookTries come from",
        "seeing WH-4102",
        "ADR-4",
        "summarise adr 0004 in two lines",
    ],
)
def test_a_rare_word_an_identifier_or_a_label_finds_its_record(project, mode, prompt):
    assert project(SHOP + HANDBOOK, mode).shown(prompt) == [WEBHOOKS]


def test_a_made_up_word_is_found_among_a_thousand_records(project):
    copies = [replace(each, id=f"{n}/{each.id}") for n in range(25) for each in HANDBOOK]
    assert project([WEBHOOKS, *copies]).shown("tell me about flurbwick") == [WEBHOOKS]


def test_every_label_in_a_prompt_is_answered_however_quiet_the_setting(project, mode):
    assert set(project(SHOP, mode).shown("compare ADR-1 with ADR-2", eagerness=0)) == {MONEY, DATABASE}


def test_a_question_about_a_chore_finds_the_section_on_that_chore(project, mode):
    text = "Run `make test` for the tests, and `make lint` for the linter, before you push."
    page = document("DEVELOPERS.md", f"# Developers\n\n## Testing and Linting\n\n{text}\n")
    assert project([page, *SHOP, *HANDBOOK], mode).shown("how do I run the tests and linting here?") == [page]


def test_another_model_orders_a_search_by_meaning(project):
    assert project(SHOP + HANDBOOK, "other model").searched("currency precision")[0].record == MONEY


def test_a_chore_is_not_answered_for_naming_a_subject(project, mode):
    shop = project(SHOP + HANDBOOK, mode)
    assert shop.shown("rename the backoff variable in this file and fix its indentation") == []
    assert shop.shown("make the retry backoff longer") == [WEBHOOKS]


@pytest.mark.parametrize("documents", [[], SHOP + HANDBOOK], ids=len)
def test_a_one_line_memory_surfaces(project, mode, documents):
    tuesdays = memory("we deploy only on Tuesdays")
    remembering = project([*documents, tuesdays], mode)
    assert remembering.shown("can I deploy on Friday?")[:1] == [tuesdays]
    assert remembering.shown("what's for lunch on Friday?") == []


def test_a_declared_trigger_passes_where_a_derived_one_does_not(project, mode):
    declared = document(
        "docs/a.md", "---\ntriggers: [blue moon]\n---\n# Batches\n\nFinance starts each run.\n"
    )
    derived = replace(declared, declares_triggers=False)
    prompt = "once in a blue moon the sidebar flickers"
    assert declared in project([declared, *HANDBOOK], mode).shown(prompt)
    assert derived not in project([derived, *HANDBOOK], mode).shown(prompt)


def test_the_phrases_of_a_generated_note_are_found_though_no_passage_has_them(project):
    note = replace(DATABASE, kind=Kind.NOTE, triggers=("blue walrus",))
    assert [each.record for each in project([note, MONEY], "keywords").searched("blue walrus")] == [note]


def test_the_only_record_is_not_shown_for_want_of_a_rival(project, mode):
    bare = project([document("README.md", "# Shop\n")], mode)
    assert bare.shown("Are invoices numbered by the zebra service?") == []


def test_a_trigger_that_many_records_share_calls_for_none(project):
    crowd = [replace(each, triggers=("next steps",), declares_triggers=True) for each in HANDBOOK]
    assert project(crowd).shown("my next steps are to book a dentist and buy some bread") == []


def test_a_tag_finds_a_record_whose_text_lacks_the_word(project, mode):
    tagged = replace(DATABASE, tags=("durability",))
    assert project([MONEY, tagged, WEBHOOKS], mode).shown("what do we do about durability?") == [tagged]


def test_a_manual_rule_passes_only_when_named_and_hides_no_other(project, mode):
    manual = replace(MONEY, id="rules/house-style.mdc", source="rules/house-style.mdc", only_when_named=True)
    with_rule = project([manual, *SHOP], mode)
    assert with_rule.shown("how do we store money amounts?") == [MONEY]
    assert with_rule.shown("follow @house-style for this") == [manual]
    assert manual in [each.record for each in with_rule.searched("money")]


def test_a_follow_up_keeps_the_topic_and_thanks_does_not(project, mode):
    shop, history = project(SHOP + HANDBOOK, mode), ["open the webhook delivery retry code"]
    assert shop.shown("and when does it give up?") == []
    assert shop.shown("and when does it give up?", history) == [WEBHOOKS]
    assert shop.shown("great, thanks, that's it", history) == []
    assert shop.shown("how do we store money amounts?", history) == [MONEY]


def test_the_error_in_the_middle_of_a_long_paste_is_found(project, mode):
    noise = "".join(f"12:00:{n % 60:02} INFO tick {n}\n" for n in range(2000))
    paste = f"{noise}ERROR WH-4102 webhook delivery gave up\n{noise}"
    prompt = f'why is this happening?\n<pasted_content id="a1">{paste}</pasted_content id="a1">'
    assert project(SHOP + HANDBOOK, mode).shown(prompt) == [WEBHOOKS]


def test_the_best_passage_is_the_one_that_matches(project, mode):
    sections = {"Printing": "Labels are printed at the packing desk.", "Refunds": "A refund takes ten days."}
    text = "".join(f"## {heading}\n\n{f'{line} ' * 8}\n\n" for heading, line in sections.items())
    record = document("docs/desk.md", f"# The desk\n\n{text}")
    best = project([record], mode).judged("how many days does a refund take?").candidates[0]
    assert record.passages[best.passage].heading == "Refunds"


def test_a_record_without_vectors_is_judged_by_its_words(project):
    partly = project([MONEY, *HANDBOOK], waiting=[WEBHOOKS])
    assert partly.shown("how are failed webhook deliveries retried?") == [WEBHOOKS]
    assert partly.shown("add a price field as a float") == [MONEY]
    assert partly.shown("write a poem about the sea") == []


def test_with_no_vectors_yet_it_says_that_it_used_none(project):
    judgement = project([], waiting=SHOP).judged("how do we store money amounts?")
    assert (judgement.candidates[0].verdict, judgement.used_meaning) == (Verdict.QUOTE, False)


def test_a_model_that_finds_everything_alike_causes_no_noise(project):
    def alike(text):
        vector = 1 + 0.2 * np.random.default_rng(zlib.crc32(text.encode())).standard_normal(64)
        return (vector / np.linalg.norm(vector)).astype(np.float32)

    shop = project(SHOP + HANDBOOK, "other model", embed=alike)
    assert shop.shown("how do we store money amounts?") == [MONEY]
    assert [prompt for prompt in UNRELATED if shop.shown(prompt)] == []


@pytest.mark.parametrize(
    ("title", "text", "related", "unrelated"),
    [
        (
            "金額の保存",
            "金額は整数のセント単位で保存する。",
            "金額はどのように保存しますか？",
            "今日の天気はどうですか？",
        ),
        (
            "数据库选型",
            "我们决定使用关系数据库，因为它支持事务。",
            "我们用什么数据库？",
            "我们使用什么颜色好看",
        ),
        ("인증 방식", "사용자 인증에는 토큰을 사용한다.", "인증은 어떻게 하나요?", "오늘 날씨는 어때요?"),
        (
            "Хранение паролей",
            "Пароли хешируются и не хранятся.",
            "как мы храним пароли?",
            "что и как надеть?",
        ),
        (
            "Rechnungen archivieren",
            "Alle Rechnungen werden für zehn Jahre archiviert und sind nicht änderbar.",
            "Wie lange werden die Rechnungen archiviert?",
            "Wie wird das Wetter, und was soll ich nicht anziehen?",
        ),
    ],
    ids=["Japanese", "Chinese", "Korean", "Russian", "German"],
)
def test_other_languages_are_judged_by_keyword(project, title, text, related, unrelated):
    record = decision(9, title, text)
    mixed = project([record, *SHOP])
    assert mixed.shown(related) == [record]
    assert not mixed.judged(related).used_meaning
    assert mixed.shown(unrelated) == []


def test_eagerness_only_ever_adds(project):
    shop = project(SHOP + HANDBOOK)
    prompts = ["switch to mysql", "the courier table is slow", "money", "who gets paged", "which database?"]
    levels = [
        {(prompt, record) for prompt in prompts for record in shop.shown(prompt, eagerness=eagerness)}
        for eagerness in (0, 0.5, 1)
    ]
    assert levels[0] < levels[1] < levels[2]


def test_a_judgement_explains_itself(project):
    shop = project(SHOP + HANDBOOK)
    spoken = shop.judged("which database?")
    relevances = [each.relevance for each in spoken.candidates]
    assert relevances == sorted(relevances, reverse=True)
    assert 0 < relevances[-1] < 0.5 < relevances[0] < 1
    assert {"passage meaning", "passage words"} <= spoken.candidates[0].evidence.keys()
    assert spoken.reason == "a record matches it well enough"
    assert shop.judged("write a poem about the sea").reason == "no record matches it well enough"
    assert "label" in shop.judged("ADR-2").reason


def test_an_empty_project_has_no_candidates():
    assert judge(Corpus([]), read_prompt("money"), lambda: None, 1).candidates == []


def test_search_has_no_gate_and_keeps_to_what_is_allowed(project, mode):
    shop = project(SHOP + HANDBOOK, mode)
    assert shop.searched("transactions")[0].record == DATABASE
    assert shop.searched("never")[0].record == MONEY
    assert len(shop.searched("alerts access exports layout", limit=30)) == 30
    allowed = np.array([record != DATABASE for record in shop.corpus.records])
    assert DATABASE not in [each.record for each in shop.searched("transactions", allowed=allowed)]


@pytest.mark.parametrize("text", ["xylophone", "", "the", "???"])
def test_keyword_search_is_empty_when_nothing_matches(project, text):
    assert project(SHOP, "keywords").searched(text) == []


def test_the_fitted_files_belong_to_the_default_model_and_the_current_prompts(model):
    assert calibration().model == model.identity
    prompts, vectors = everyday_prompts(), everyday_vectors()
    assert len(prompts) == len(vectors)
    assert all(model.embed(prompts[n]) @ vectors[n] > 0.97 for n in range(0, len(prompts), 25))
