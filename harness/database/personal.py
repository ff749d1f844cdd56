"""Tells from a column's name or cells whether it holds secrets or personal data."""

import re
from collections.abc import Iterable
from functools import lru_cache

_SECRET = r"""pass\ ?(?:word|wd|phrase|code)s?|pwd|secrets?|token|credentials?|jwt|t?otp|cvv|cvc|cookie
    |(?:api|access|private|secret|auth|encryption|licen[cs]e|ssh|signing|session)\ ?keys?
    |(?:stripe|aws|consumer)\ ?keys?
    |(?:recovery|backup|security|verification|reset|auth|access)\ (?:codes?|answer)"""
_IDENTIFYING = r"""e\ ?mails?|(?:tele|cell|mobile|home|work)?phones?|fax|msisdn|ssn|nino|iban|passport
    |aadhaa?r|social\ (?:security|insurance)|national\ (?:id\w*|insurance|number)|driv(?:ers?|ing)\ licen[cs]e
    |(?:tax|taxpayer|government)\ (?:id|number)|(?:credit|debit|id)\ ?card|bank\ account
    |codice\ fiscale|steuer\ ?(?:id|nummer)|pesel|bsn|dni|nif|telefon\w*|passwort|geburts(?:datum|tag)
    |(?:card|cc|account|routing)\ (?:number|num|no|last)|dob|birth\ ?(?:date|day)|date\ of\ birth"""
# These mean something else inside a longer name, as in `salt_lake_sales`.
_WHEN_LAST = r"""(?:pass|pw|pin|salt|hash|digest|session\ id|ip|ipv|sin|tin|cpf|pan|mobile|tel|street|address
    |addr)(?:\ (?:number|num|no|line|code|name))?$"""
# PostgreSQL folds `PhoneNumber` into one word.
_RUN_TOGETHER = r"""\w*(?:passw(?:or)?d|emailaddr|phonen[ou]|(?:api|secret|access|auth|refresh)(?:key|token)
    |birthdate|dateofbirth|creditcard|cardnumber|nationalid|socialsecurity|(?:street|ip)address)\w*|\w+email"""
_PRIVATE = r"""(?:\w*(?:first|last|full|middle)|given|family|maiden|sur|fore|legal|user|[fl]
    |employee|patient|person|contact|customer|client|guest|member|student|recipient|\w*holder)\ ?name
    |salary|\w*post(?:al)?\ ?code"""
# A column that describes a secret, or points at one, does not hold it.
_ABOUT = re.compile(
    r"""^(?:is|has|num|n|count|total|avg)\ |(?<!national)(?<!tax)(?<!session)(?<!government)(?<!taxpayer)
    (?<!passport)\ (?:id|type|kind|status|count|at|on|flag|verified|enabled|required|opt\ in|consent|sent
    |opened|domain|provider|model|brand|rate|policy|expiry|expires|length|usage|price|template|subject|campaign)$""",
    re.VERBOSE,
)
_NAMES = re.compile(rf"\b(?:{_SECRET}|{_IDENTIFYING}|{_RUN_TOGETHER}|{_WHEN_LAST})\b", re.VERBOSE)
_PRIVATE_NAMES = re.compile(rf"\b(?:{_PRIVATE})$", re.VERBOSE)
_SETTING_NAMES = re.compile(rf"\b(?:{_SECRET})\b", re.VERBOSE)
_CELLS = re.compile(
    r"""[\w.+-]@[\w-]+\.[a-zA-Z]{2}                                      # e-mail address
    | ://[^\s/:@]*:[^\s@]{1,200}+@ | -----BEGIN[ A-Z]*PRIVATE  # URL with a password; private key
    | (?i:pass(?:word|wd)|secret|api[_ -]?key|token)["']?\ ?[=:]\ ?\S     # secret given inside a text
    | (?<![\w+.-]) (?:
        \d{3}-\d\d-\d{4} | \d{3}\.\d{3}\.\d{3}-\d\d                       # US and Brazilian national ids
      | [A-Z]{2}\ ?\d\d\ ?\d\d\ ?\d\d\ ?[A-D]                             # UK national insurance number
      | [A-Z]{2}\d\d(?:\ ?[A-Z\d]{4})(?:\ ?\d{4})(?:\ ?[A-Z\d]){3,22}     # IBAN
      | \+\d[\d ().-]{7,18}\d | \(?\d{3}(?:\)\ ?|[-.])\d{3}[-.]\d{4}      # telephone number
      | \(\d{3}\)\ ?\d{3}\ \d{4} | 0[1-9]\d{1,3}\ \d{3,4}\ ?\d{3,4} | 0[1-9](?:[ .]\d\d){4}
      | [A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]                              # Italian tax code
      | (?:\d{1,3}\.){3}\d{1,3} | (?:[\da-fA-F]{2}:){5}[\da-fA-F]{2}      # IPv4 and MAC addresses
      | [\da-f]{4}:(?:[\da-f]{0,4}:){2,6}[\da-f]{1,4}                     # IPv6 address
      | \$(?:2[aby]?|[156y]|argon2\w*|scrypt|pbkdf2[\w-]*)\$\S{8,}         # password hashes
      | (?:pbkdf2|scrypt)[\w:]*\$\S+
      | eyJ[\w-]{8,}\.\S+ | AKIA[A-Z\d]{16}                               # JSON web token; AWS key
      | (?:ya29\.|AIza|github_pat_|shpat_|npm_|SG\.)[\w.-]{20,}
      | (?:[sprg]s?k|gh[pousr]|xox[a-z]|tok|whsec|glpat|hf)[-_](?=[\w-]*\d)[\w-]{12,}   # API key
      | [\da-fA-F]{32,}                                                   # digest
      | (?=[a-zA-Z\d+]{24})                                               # random token
        (?=[a-zA-Z+/]*\d)(?=[\dA-Z+/]*[a-z])(?=[\da-z+/]*[A-Z])[a-zA-Z\d+]+
    ) (?![\w-]|\.\d)""",
    re.VERBOSE,
)
_CARDS = re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\w-]|\.\d)")
_CANDIDATE = re.compile(r"[@:=$]|-----|\d[.\d]|\d\w{3}|\w{3}\d")
"""Most text has none of these, and so is spared the slower patterns."""
_LONGEST_CELL = 2000


@lru_cache(maxsize=4096)
def _spaced(name: str) -> str:
    """Split a name into lower-case words, without digits: `homePhone2` gives `home phone`."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()


@lru_cache(maxsize=4096)
def is_sensitive_name(name: str) -> bool:
    """Whether a name suggests a secret, a way to reach someone, an official number or a date of birth.

    >>> [is_sensitive_name(n) for n in ("password_hash", "AdmEmail1", "email_verified", "token_count")]
    [True, True, False, False]
    """
    return bool(_NAMES.search(_spaced(name)) and not _ABOUT.search(_spaced(name)))


@lru_cache(maxsize=4096)
def is_value_name(name: str) -> bool:
    """Whether it may be the second column of a table of names and values."""
    return _spaced(name).rpartition(" ")[2] in ("value", "val")


@lru_cache(maxsize=4096)
def is_private_name(name: str) -> bool:
    """Whether it suggests a person's name, pay or postcode, which a question may quote but no sample show."""
    return bool(_PRIVATE_NAMES.search(_spaced(name)))


def names_a_secret(cells: Iterable[object]) -> bool:
    """Whether any cell is the name of a secret, as in a table of settings."""
    return any(_SETTING_NAMES.search(_spaced(c)) for c in cells if isinstance(c, str) and len(c) < 80)


def has_sensitive_text(texts: Iterable[str]) -> bool:
    """Whether any text holds something shaped like a secret or a personal identifier.

    >>> has_sensitive_text(["write to ann@example.com"]), has_sensitive_text(["2024-01-31", "SKU-1234"])
    (True, False)
    """
    joined = "\n".join([text[:_LONGEST_CELL] for text in texts])
    if not _CANDIDATE.search(joined):
        return False
    return bool(_CELLS.search(joined)) or any(map(_passes_luhn, _CARDS.findall(joined)))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
