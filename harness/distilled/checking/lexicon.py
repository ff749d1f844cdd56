"""What English words mean in a question about a database, whatever the database."""

from functools import lru_cache

from harness.search.text import stem


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(";")]


_VARIANTS = {
    variant: word
    for word, *variants in _groups(
        """pay paid payment payments; use usage uses; birth born dob birthday birthdate; sale sold sell
        sells; spend spent; send sent; run ran; buy bought; write wrote written; make made; take took
        taken; come came; go went gone; get got; give gave given; hold held; win won; lose lost; leave
        left; log login logins; sign signup signups; ship shipment shipments; deliver delivery
        deliveries; prescribe prescription prescriptions; subscribe subscription subscriptions; resolve
        resolution; register registration registrations; enroll enrol enrolment enrollment enrollments
        enrolments; refer referral referrals; admit admission admissions; submit submission submissions;
        teach taught; approve approval; renew renewal renewals; arrive arrival arrivals; depart
        departure departures; apply application applications; expire expiry; person people; child
        children; quantity qty; own owner owners; respond response responses; assign assignee; csat
        satisfaction; amount amt; number num nbr; department dept; average avg; description desc;
        address addr; count cnt; transaction txn txns; organization org orgs organisation organisations;
        percent pct; color colour; customer cust; employee emp; product prod; maximum max; minimum min;
        balance bal"""
    )
    for variant in variants
}
# Stemming would merge these with words of another meaning.
_KEPT = {"department": "department", "rating": "rating", "ratings": "rating", "rated": "rating"}
_KEPT |= {"departments": "department", "activity": "activity", "activities": "activity"}


@lru_cache(maxsize=100_000)
def lemma(word: str) -> str:
    """The key under which a lower-case word meets its inflections, abbreviations and derived nouns.

    >>> lemma("paid") == lemma("payments"), lemma("rated") == lemma("rates")
    (True, False)
    """
    word = _VARIANTS.get(word, word)
    return _KEPT.get(word) or stem(word)


def lemmas(text: str) -> frozenset[str]:
    return frozenset(map(lemma, text.split()))


SYNONYMS = {
    lemma(word): lemmas(" ".join(meanings))
    for word, *meanings in _groups(
        """client customer account; customer client account; staff employee; employee staff;
        reservation booking; booking reservation; hotel property;
        people employee; headcount
        employee; worker employee; vendor supplier; supplier vendor; company organization account;
        organization company account; shop store; physician doctor; item product; pupil student;
        purchase order; buy order purchase; sale order; use event activity run; cost price fee; price
        cost; earn salary wage; pay salary wage; wage salary; weigh weight; last duration length; length
        duration; kind type category; type category kind; category type; town city; nation country;
        sector industry; industry sector; sex gender; gender sex; job title role; value amount total;
        worth amount total price; amount total; size amount total; unit quantity; copy quantity; star
        rating; score rating; rating score; telephone phone; name title; title name; join sign register
        hire create; sign create register join; register sign create; add create; open create; start
        begin; begin start; publish release; release publish; hire join"""
    )
}
"""A question's word, and the words of names that it may stand for where nothing matches it better."""

FUNCTION_WORDS = _set(
    """a across all along also altogether am among an and any are as at be been being by can could did
    display do does ever far fetch find for from give had has have having he her his i in into is it
    its know let like list me my need of on our out overall please s see she show so tell that the
    their them there these they this those through to up us via want was we were what which whose
    with would you your , . ? ! : ; ( ) " '"""
)
NEGATIONS = _set("not no never without non excluding except")
OPERATORS = _set(
    """how many much number count total sum average mean most least fewest highest lowest largest smallest top
    each per no not never or more less than over under when who"""
)
"""Words that mean something only beside another. Where that is unknown, they are not blamed too."""
OPENERS = _set("what which who when where how list show give find count")
DISTINCT = _set("different distinct unique")
ABOUT_NOW = _set("still currently current now")
"""These add nothing to a condition on a status, and are not understood without one."""
BREAKS = NEGATIONS | ABOUT_NOW | OPENERS | _set("per each every or than between")
"""Words that end a phrase, as function words do, but that must be accounted for."""
PLAIN_VERBS = lemmas(
    "place make create issue record raise file submit write exist offer sell take log employ receive "
    "come fall happen occur provide operate"
)
"""These say only that a thing came to be."""
MONEY_VERBS = lemmas("collect charge bill")
LINKING_VERBS = lemmas(
    """work live locate base belong go get give handle carry assign use hold own contain include
    associate link relate store mark subscribe process manage host teach"""
)
"""These say only that two things are related, and so need the other thing."""
IRREGULAR_PARTICIPLES = _set("paid sent sold spent bought won lost left born run made taken written held")

NEUTRAL = lemmas(
    "is has was at on of in date time timestamp ts count number total amount value flag code score"
)
NEUTRAL |= lemmas("quantity name type level up id key utc percent enabled")
"""Words of a column's name that a question may leave out."""
QUALIFIERS = lemmas(
    """maximum minimum average limit first last previous prior next target planned expected estimated
    included original old new parent manager discount tax refund shipping"""
)
"""Words of a column's name that change its meaning, so that a question must say them."""
MONEY = lemmas(
    "amount total price cost fee salary wage spend revenue budget profit income sales balance mrr arr value"
)
RECURRING = lemmas("mrr arr seat")
FLOWS = lemmas("revenue spend mrr arr sales profit income value")
"""Amounts that are added up even where no word says so."""
NOT_ADDITIVE = lemmas("price salary wage rate rating score age percent ratio year rank level height weight")
ACTIONS = lemmas("use login sale payment click view visit download")
LEDGERS = lemmas("event log record history transaction")
"""A table named by one of each, such as `usage_events`, holds that action."""
COMPOUNDS = "support tickets?|(?:customer|user) accounts?|sales orders?|line items?|pricing plans?"
"""Names of things whose first word adds nothing."""
TRAILING = {
    "email": _set("address addresses"),
    "phone": _set("number numbers"),
    "time": _set("time times date dates"),
}
"""What people add to the name of a column of each sort, as in "email address" and "resolution time"."""
MEASURES = lemmas("capacity duration length size weight distance volume")
TALLIES = lemmas("count quantity times use")
CREATION = lemmas("create issue open place occur record submit sign register book event")
"""Verbs that name the date on which a row's subject came to be."""
FUTURE = lemmas("expire end due renew schedule")
"""Verbs whose dates may lie ahead, so that having such a date does not mean that it happened."""
STATES = lemmas("status stage outcome decision result")
FAILURES = lemmas("failed cancelled declined void refunded rejected returned bounced")
PEOPLE = lemmas(
    """customer client user employee staff agent rep manager owner member person patient doctor student
    teacher instructor driver author guest contact worker technician nurse player artist supplier
    vendor"""
)
NAMES = lemmas("name surname firstname lastname")
PLACES = lemmas("city country region location state address")

_NAMESAKES = {
    "gender sex": "f female females woman women; m male males man men",
    "country nationality": """us usa united_states american; gb uk united_kingdom british; de germany german;
        fr france french; es spain spanish; it italy italian; nl netherlands dutch; se sweden swedish;
        ie ireland irish; ca canada canadian; mx mexico mexican; br brazil brazilian; au australia australian;
        jp japan japanese; cn china chinese; in india indian""",
}
ALIASES = {
    name: (lemmas(columns), names)
    for columns, groups in _NAMESAKES.items()
    for group in _groups(groups)
    for names in [tuple(name.replace("_", " ") for name in group)]
    for name in names
}
"""For a value's name, the words of the columns in which it has other names, and those names."""

SUPERLATIVES = (
    ("most expensive|priciest|costliest", "highest", lemmas("price cost fee fare rate")),
    ("least expensive|cheapest", "lowest", lemmas("price cost fee fare rate")),
    ("heaviest", "highest", lemmas("weight")),
    ("lightest", "lowest", lemmas("weight")),
    ("tallest", "highest", lemmas("height")),
    ("longest", "highest", lemmas("duration length")),
    ("shortest", "lowest", lemmas("duration length height")),
    ("oldest", "highest", lemmas("age")),
    ("youngest", "lowest", lemmas("age")),
    ("oldest", "lowest", lemmas("birth")),
    ("youngest", "highest", lemmas("birth")),
)
"""Adjectives that name their own measure."""
ENDS = {"from": lemmas("origin source from start"), "to": lemmas("destination target to end")}
"""Which of two like columns a preposition means."""
COMPARATIVES = {"older": ("gt", "age"), "younger": ("lt", "age"), "heavier": ("gt", "weight")}
COMPARATIVES |= {"lighter": ("lt", "weight"), "taller": ("gt", "height"), "cheaper": ("lt", "price")}

UNITS = {
    word: (dimension, size)
    for dimension, sizes in {
        "money": {"cent cents pence": 1, "$ dollar dollars usd € euro euros eur £ gbp": 100},
        "time": {
            "ms millisecond milliseconds": 1,
            "sec secs second seconds": 1000,
            "mins minute minutes": 60_000,
            "hour hours hrs": 3_600_000,
            "days": 86_400_000,
        },
        "mass": {"mg milligrams": 1, "g gram grams": 1000, "kg kilo kilos kilogram kilograms": 10**6},
        "length": {"mm": 1, "cm centimeters centimetres": 10, "meters metres": 1000, "km kilometers": 10**6},
        "area": {"sqm": 1},
        "data": {"bytes": 1, "kb": 1000, "mb megabytes": 10**6, "gb gigabytes": 10**9},
    }.items()
    for names, size in sizes.items()
    for word in names.split()
}
CURRENCIES = {
    word: names[0] for names in _groups("usd $ dollar dollars; eur € euro euros; gbp £") for word in names
}
