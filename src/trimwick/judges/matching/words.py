"""Lists of common English words, and the content words of a text. The lists are model-written."""

import re

from trimwick.judges.correct import FILLERS, stem
from trimwick.judges.tokens import Token, tokenize

_FUNCTION_WORDS = """
a about after all also am an and any are as at be because been before being both but by can could did do does each
for from had has have he her here him his how i if in into is it its just may me might more most much must my no nor
not of off on once one only or other our out over own same shall she should so some such than that the their them
then there these they this those through to too under until up us very was we were what when where which while who
whom why will with would yes you your
"""
_COMMON_WORDS = """
access account ace act add age agent aid aim air answer area art ask back bad bank base bill bit black blue board
body book box boy bring brown build business buy call car card care case cash cat chance change chase check child
city class clear close code come company cook cost country cover current cut data date dawn day deal dear door down
draw drew early earth east easy end even event ever face fact faith fall family far fast field file final find fine
fire first flow form frank free friend front full future game gate general get give go good grace grand grant great
green ground group guy hall hand happy hard head hear help high hill hold home hope hour house id idea issue item
job join joy keep key kind king know land large last late law lead learn leave left let level life light like line
link list little live long look lot love low mail main major make man map march mark market match max mean meet mind
minor miss money month move name near need net never new news next nice night north note now number offer office ok
old open order page park part pass past pat pay people person place plan play plus point post power press price
prime pro product program put question rain rate ray read real red rest rich right rise road rob room rose rule run
safe said sale say school sea second see send service set shop short show side sign site sky small smart south space
spring square stand star start state stay step still stop store story strong sue summer sun sure system take talk
target team tell term test thank thing think time today top total true try turn two type unit use user value view
wait walk wall want war watch water way week well west white win winter wise wood word work world year young
"""
FUNCTION_WORDS = FILLERS | frozenset(_FUNCTION_WORDS.split())
EVERYDAY = FUNCTION_WORDS | frozenset(_COMMON_WORDS.split())
"""Words so common that a name which is spelt like one, such as Will or US, differs only by its capitals."""

_ENGLISH = re.compile(r"\b(?:the|and|of|with|is|has|have|his|her|its|for|that|this|you|your|it|are|be)\b")


def is_english(folded: str, least: int = 1) -> bool:
    """Whether the text has this many different words that mark it as English."""
    return len(set(_ENGLISH.findall(folded))) >= least


def content_words(folded: str) -> list[Token]:
    return [token for token in tokenize(folded) if token.text not in FUNCTION_WORDS]


def stems(folded: str) -> frozenset[str]:
    """The stems of a text's content words."""
    return frozenset(map(stem, content_words(folded)))
