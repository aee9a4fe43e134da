"""The words by which people ask, agree, decline and name common actions, in the main languages."""

import re
from functools import lru_cache

_WORD = re.compile(r"\w+(?:['-]\w+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|\n|, and (?=(?:please )?let me know)")
_UNSPACED = "\u3040"
"""From here up are Chinese, Japanese and Korean, in which a word is found inside longer runs of text."""


class Words:
    """A set of words. One that ends in `*` stands for all that start with it."""

    def __init__(self, text: str) -> None:
        words = text.split()
        self._inside = [word for word in words if word >= _UNSPACED]
        self._starts = tuple(word[:-1] for word in words if word.endswith("*"))
        self._whole = frozenset(words)

    def __contains__(self, word: str) -> bool:
        if word in self._whole or word.startswith(self._starts):
            return True
        return not word.isascii() and any(each in word for each in self._inside)

    def any_in(self, words: list[str]) -> bool:
        """Whether any of the words is, whole, one of these."""
        return not self._whole.isdisjoint(words)

    def taken_from(self, text: str) -> str:
        """Return a run of unspaced text without any of these words."""
        for word in sorted(self._inside, key=len, reverse=True):
            text = text.replace(word, "")
        return text


def plain(text: str) -> str:
    """Return the text in lower case, with straight apostrophes and no Markdown emphasis."""
    return text.lower().replace("’", "'").replace("*", "").replace("`", "")


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def sentences_in(text: str) -> list[str]:
    return [each for each in map(str.strip, _SENTENCE_END.split(text)) if each]


YES = re.compile(
    r"\W*(?:(?:oh|well|great|perfect|good|thanks|thank you|please)\W+)*"
    r"(?:(?:y|yes|yeah(?!,? right)|yep|yup|sure|ok|okay|alright|all right|absolutely|definitely|certainly"
    r"|of course|correct"
    r"|confirm|confirmed|confirming|agreed|approved|affirmative|please do|(?:just |let's )?do it|go for it"
    r"|proceed|go ahead|(?:that|this|it|all|everything)?(?:'s| is| sounds| looks|sounds|looks)"
    r" (?:good|great|fine|right|correct|perfect)"
    r"|that works|sí|si(?=\s*(?:[,.!]|$|por favor))|claro|vale|de acuerdo|adelante|confirmo|sim|pode ser"
    r"|oui|d'accord|bien sûr|je confirme|allez-y|ja|jawohl|gerne|einverstanden|sì|certo|va bene|confermo|akkoord"
    r"|tak|evet|tamam|да|давай|давайте|хорошо|подтверждаю|так|نعم|أجل|موافق|כן|네|예|좋아요|iya|vâng)(?![\w'-])"
    r"|हाँ|हां|जी हाँ|是的|是(?!\w)|好的|好(?!\w)|可以|对(?!\w)|确认|確認|はい|ええ|お願いします|👍)"
)
"""How an answer that agrees begins."""
LATER_YES = re.compile(
    r"(?:^|\b(?:please|let's|you can|you may|like to|want to|ready to) )(?:go ahead|proceed)\b"
    r"|\bi (?:confirm|agree|approve)\b"
)
NO = Words(
    """no nope nah not don't dont never stop wait hold can't cannot won't wouldn't shouldn't nevermind forget scratch
    non pas attendez attends nein nicht kein keine keinen warte warten moment espera espere todavía não nao aspetta
    nee niet wacht nie hayır bekle нет не подожди* стоп ні لا انتظر לא tidak jangan không
    不 别 別 等 いいえ ない ません 待 やめ 아니 마세요 잠깐"""
)
CONDITION = Words(
    """but if unless provided providing assuming only just instead rather actually although though however except
    before first after once until later maybe perhaps probably suppose guess think without
    pero solo sólo salvo antes mais sauf seulement plutôt aber wenn falls nur lieber statt erst ma però invece
    mas só maar alleen ale ama но если только ولكن لكن
    但 如果 只 改成 でも けど ただ なら 하지만"""
)
CHANGE = re.compile(
    r"\b(?:make (?:it|that|them)|as long as|on condition|second thought|my mind)\b|नहीं|लेकिन|रुक"
)
COURTESY = re.compile(
    r"\b(?:no (?:problem|worries)|why not|can't wait|pas de problème|kein problem|no hay problema"
    r"|(?:please )?(?:just )?let me know|if (?:you need|there's|there is) any\w*[^.!?]{0,60}"
    r"|(?:thanks?(?: you)?|i(?: really)? appreciate)(?: (?:so|very) much| a lot| again)?(?: for)?"
    r"(?: (?:all|your|the|it|this|that|help\w*|assistance|understanding|patience|support))*)\b"
)
"""Phrases that would read as a no, a condition or a new demand, and are none."""

ASSENT = re.compile(
    r"\b(?:sure thing|(?:just )?(?:do (?:it|that|so)|go (?:for it|ahead|on))|let's (?:do (?:it|that|this)|go)"
    r"|exactly|indeed|no (?:rush|hurry)|as soon as (?:possible|you can)|asap|right away|cheers|please do"
    r"|(?:that|this)(?:'s| is) (?:exactly |just )?what i(?: want| need|'d like| would like)|that's all"
    r"|(?:that|it)(?:'d| would| will) be (?:great|lovely|fine|good|perfect|wonderful)"
    r"|i(?:'m| am) (?:sure|certain|ready|happy with that)|i (?:confirm|agree|approve|understand)"
    r"|i (?:do|would)(?=\s*(?:[,.!]|$))|i(?:'d| would) (?:like|love) that|lovely|wonderful|excellent|awesome"
    r"|(?:i|we)(?:'d like| would like| want| wish)(?: you)? to(?= (?:proceed|go ahead|order|place|book|buy|cancel)))\b"
)
"""Phrases that only say yes again."""
AFTERTHOUGHT = re.compile(
    r"(?<=[,.!]) (?:and )?(?:when|how soon|how long) (?:will|does|should|can|do) (?:it|they|i|the \w+) "
    r"(?:arrive|ship|come|take|get (?:it|them|here)|expect (?:it|them)|be (?:here|delivered|ready))\?$"
)
"""A question that takes the action as settled."""
_CURRENCY = r"(?:usd|eur|gbp|chf|cad|aud|jpy|inr|euros?|dollars?|pounds?|yen)\b"
_FIGURE = r"\d{1,12}(?:,\d{3})*(?:\.\d+)?"
MONEY = re.compile(
    rf"(?:[$€£¥]|\b{_CURRENCY}) ?{_FIGURE}(?: {_CURRENCY})?|(?<![\w.]){_FIGURE} ?(?:[$€£¥]|{_CURRENCY})"
)

REQUEST = re.compile(
    r"[?？؟]|\b(?:confirm|let me know|reply|say yes|please provide|bestätigen sie|confirmez|confirme)\b"
)
GO_ON = Words(
    """proceed go continue confirm confirmation correct right ok okay good fine sure agree approve again retry
    proced* continu* confirm* conferm* fortfahren bestätig* einverstanden продолж* подтвер* 继续 确认 よろしい"""
)
"""Words by which a question asks for approval of what was said before it."""
ENQUIRY = Words(
    """what what's which who where when why how did know check checking explain see hear tell learn search look find
    provide qué cuál cómo quel quelle comment welche welcher wie qual quale какой 什么 哪 どの"""
)
"""Words by which a question asks for or offers information, and not an action."""
UNAVAILABLE = Words("can't cannot unable won't not isn't aren't unavailable sold already don't couldn't")
OR = frozenset(["or", "ou", "oder", "oppure", "или", "o"])
NOT_A_CHOICE = re.compile(
    r"\byes or no\b|\bor not\b|\blet me know\b|\bor (?:if|do|is) (?:you|there)[^.?!]{0,40}"
    r"(?:questions?|anything else|assistance|help)[^.?!]{0,60}"
)
POINTER = Words("the a an my our his her their another other to in with from by via at on for use")
"""Words that introduce a thing."""
_COUNTED = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: str(number) for number, word in enumerate(_COUNTED.split(), 1)}
NUMBERS |= dict.fromkeys(("both", "dos", "deux", "zwei"), "2") | dict.fromkeys(("tres", "trois", "drei"), "3")
FILLER = Words(
    """a an the this that these those it its it's them they i i'd i'll i'm i've me my we us our you your you'd you'll
    you're let let's that's there here is are am be been was have has do does will would shall should can could may
    and or so then now to of for with in on at as by from if whether all everything any above below following
    please kindly like want wish need ready happy glad yes no yeah yep yup y oh well sure ok okay alright absolutely
    definitely certainly course agreed approved confirmed affirmative great good fine perfect right correct sounds
    sound looks look works ahead go proceed continue confirm confirmation agree approve again try retry away make
    get done detail details information action actions steps request plan process option method same
    described mentioned listed discussed outlined stated reply say type respond answer very much today
    sí si por favor gracias claro vale de acuerdo adelante confirmo el la lo los las un una quiere desea que con
    oui merci s'il vous te plaît d'accord bien sûr je confirme allez-y le les une dois-je voulez-vous
    ja jawohl bitte danke gerne einverstanden soll ich das den die der es sie
    sì grazie per favore certo va bene confermo il sim obrigado obrigada pode ser o akkoord graag dank tak proszę
    evet tamam lütfen да давай давайте хорошо подтверждаю пожалуйста спасибо так نعم أجل موافق شكرا כן
    네 예 좋아요 iya vâng ह ज 是的 好的 是 好 可以 对 确认 確認 谢谢 请 吧 吗 はい ええ お願いします"""
)
"""Words that name no thing, so that they add nothing to a yes."""

ORDER = "order"
_NOUNS = Words(
    """order orders booking bookings reservation reservations pedido commande bestellung ordine
    reserva réservation buchung заказ"""
)
_VERBS = {
    "cancel": Words("cancel* annul* anul* storn* отмен* 取消 キャンセル 취소"),
    "refund": Words("refund* reimburs* rembours* reembols* erstatt* rimbors* возврат* 退款 返金 환불"),
    "delete": Words(
        "delete deleting deletion remov* eras* supprim* lösch* elimin* borr* удал* 删除 削除 삭제"
    ),
    "update": Words(
        """updat* chang* modif* edit set add adding switch* upgrad* downgrad* resched* rebook* move exchang*
        cambi* actualiz* änder* alter* измен* 修改 更改 変更 변경"""
    ),
    "send": Words(
        "send* e-mail email mail forward issue issuing envi* envo* sende* schick* invia* отправ* 发送 送信 보내"
    ),
    "pay": Words(
        "pay paying charge charging transfer* wire pagar payer bezahl* überweis* оплат* 支付 支払 결제"
    ),
    ORDER: Words(
        """place placing buy buying purchase book reserve ordering checkout pedir pida pido compr* reservar commander
        achet* réserver bestell* kauf* buchen ordin* prenot* encomend* заказ* куп* 下单 订购 预订 购买 注文 予約 주문"""
    ),
}
_ORDER_AS_A_VERB = re.compile(r"(?:^|\b(?:i|i'll|we|will|to|please|and|yes,?) )order\b")


@lru_cache(maxsize=8192)
def action_of(word: str) -> str:
    """Return the kind of action that a word names, such as `cancel` for "stornieren", or "" for none."""
    return "" if word in _NOUNS else next((kind for kind, words in _VERBS.items() if word in words), "")


def actions_in(sentence: str, words: list[str]) -> set[str]:
    """Return the kinds of action that a sentence names. "Your order" names none, and "I order" does."""
    found = set(map(action_of, words)) - {""}
    return found | {ORDER} if "order" in sentence and _ORDER_AS_A_VERB.search(sentence) else found


@lru_cache(maxsize=8192)
def objects(word: str) -> bool:
    """Whether a word in an answer declines, delays or sets a condition."""
    return word in NO or word in CONDITION


def is_an_order(word: str) -> bool:
    return word in _NOUNS


@lru_cache(maxsize=8192)
def names_a_thing(word: str) -> bool:
    if word >= _UNSPACED:
        for known in (*_VERBS.values(), GO_ON, FILLER):
            word = known.taken_from(word)
        return bool(word)
    return not (word in FILLER or word in _NOUNS or word in GO_ON or action_of(word))


def stem(word: str) -> str:
    """Return enough of a word for its plural to match it."""
    return word[:-1] if len(word) > 3 and word.endswith("s") else word
