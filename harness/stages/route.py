"""Route: answer at once what needs no query. Whatever might be a question goes on."""

import re
from dataclasses import dataclass

from harness.core.schema import Schema
from harness.search.text import phrase
from harness.stages.job import Job

_LONGEST_SMALL_TALK = 80
_SMALL_TALK = re.compile(
    r"""(?:(?:
        hi+ | hello+ | hey+ | hiya | howdy | yo | greetings | (?:good\ )?(?:morning|afternoon|evening)
      | good\ (?:day|night) | how\ are\ you(?:\ doing)?(?:\ today)? | how(?:\ s|s|\ is)\ it\ going
      | what(?:\ s|s|\ is)\ up | nice\ to\ meet\ you | who\ are\ you | what\ can\ you\ do | are\ you\ there
      | (?:many\ )?thanks(?:\ a\ lot|\ so\ much)? | thank\ you(?:\ (?:very|so)\ much)? | thx | cheers
      | ok | okay | great | cool | (?:good\ ?)?bye | see\ you(?:\ later)? | have\ a\ (?:good|nice|great)\ day
      | hola | buenos\ dias | gracias | bonjour | salut | merci | hallo | guten\ (?:tag|morgen) | danke
      | ciao | grazie | ola | obrigad[oa] | привет | спасибо | 你\ 好 | 谢\ 谢 | こ\ ん\ に\ ち\ は
    )\ (?:(?:there|all|everyone|again|friend|bot)\ )?)+""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class RuleRouter:
    async def __call__(self, job: Job) -> str | None:
        return polite_reply(job.question.text, job.schema)


def polite_reply(text: str, schema: Schema) -> str | None:
    """What to say to a greeting, to an empty question or about an empty database."""
    if not schema.tables:
        return "This database has no tables that I may read, so there is nothing to ask about yet."
    if not any(map(str.isalnum, text)):
        return f"I did not get a question. {_invitation(schema)}"
    if len(text) <= _LONGEST_SMALL_TALK and _is_small_talk(phrase(text.lower()), schema):
        return f"Happy to help. {_invitation(schema)}"
    return None


def _is_small_talk(said: str, schema: Schema) -> bool:
    # With a table of that name, "greetings" is a request.
    return bool(_SMALL_TALK.fullmatch(f"{said} ")) and all(said != phrase(t.bare_name) for t in schema.tables)


def _invitation(schema: Schema) -> str:
    return f'Ask me about this database, such as "How many rows does {schema.names[0]} have?"'
