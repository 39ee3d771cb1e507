"""Which wordings make a memory an always-on rule."""

import pytest

from hookd.memory_format.instructions import LONGEST_INSTRUCTION, is_instruction

INSTRUCTIONS = """
Never push directly to master
always run the linter before committing
Don’t edit generated files by hand.
Do NOT add dependencies without asking
We never deploy on Fridays.
We always squash before merging
We don't use default exports
We use pnpm, not npm.
Commit messages must follow Conventional Commits.
Public functions should have docstrings
Every migration has to be reversible.
All new endpoints need an integration test
Use Decimal for money
Run `make check` before opening a pull request
Run tests before pushing
Run npm run typecheck after every change
Write tests that use the real database
Log errors with structlog
Prefer composition over inheritance.
Please keep answers short
Ask me before deleting files
No force pushes to shared branches
Only use the staging bucket for experiments
When touching the schema, update the ER diagram.
Before you commit run the formatter
In tests, avoid sleeping
For dates use UTC
The staging database is shared, so never truncate it.
The API is rate limited. Batch your requests.
Rule: wrap errors with context
- **Never** log card numbers
Secrets never go in the repository
Timestamps are always stored in UTC
Force-pushing is not allowed.
Lodash is banned
Error responses must include a request id
Make sure the changelog is updated
If a test is flaky, quarantine it at once
Only maintainers may tag a release
Tests go next to the code they cover
Pin dependencies to exact versions
Pin the base image
You need to run the migrations first
"""
FACTS = """
The staging database is Postgres 15.
The cache never expires.
The nightly job always finishes before six
We never migrated the legacy users.
We never found the cause of the March outage
We don't have a staging environment
We use Postgres for billing.
Always-on instances cost $40 a month
Never-ending builds were caused by a lock
The outage must have been caused by DNS.
The certificate should arrive next week
The validator prints "amount must be positive" on refunds
Dana said we should look at Kafka
Should we move to Kafka?
Build times are about ten minutes
Test coverage is 84%
Release 2.3 shipped on Monday
Deploy happens every Tuesday
Cache keys contain the tenant id
Use of the old API fell by half
Search runs on Meilisearch
No customer has reported it
The must-have list is in the wiki
Refunds need a second signature.
Reviews prefer small patches.
Lunch is at eleven.
Log files rotate daily
Load balancer: HAProxy 2.8
After the outage, load dropped
Today the queue is empty
In production, logs go to Datadog
The do-not-reply address is mail@example.com
Go is the language of the gateway
The flag is called `never_retry`
Pin 4 on the board is ground.
Our biggest customer has to renew in March.
The vendor needs to ship the fix
Wait time in the queue is about a minute
"""


@pytest.mark.parametrize("text", INSTRUCTIONS.strip().splitlines())
def test_an_instruction(text):
    assert is_instruction(text)


@pytest.mark.parametrize("text", FACTS.strip().splitlines())
def test_a_fact(text):
    assert not is_instruction(text)


def test_a_long_text_is_a_document():
    assert not is_instruction("Never push to master. " + "It is protected. " * LONGEST_INSTRUCTION)
