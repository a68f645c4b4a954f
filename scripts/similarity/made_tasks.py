"""Generated tasks with what the public ones lack: typos, short tables, and many spellings of one name.

A thing is a tuple of facts. Two things that differ in any fact are different, however alike their names are.
"""

import random
import re
from collections.abc import Callable
from itertools import accumulate

from tasks import Name, Task

Thing = tuple[str, ...]

TRADES = """
    Logistics Shipping Industries Holdings Foods Motors Energy Bank Insurance Systems Software Consulting
    Trading Construction Electric Pharma Media Capital Partners Engineering Textiles Steel Travel Dental
    Bakery Properties Technologies Manufacturing Services Solutions Management Associates Healthcare
    Airlines""".split()
LEGAL_FORMS = """
    Inc./Inc/Incorporated Ltd/Ltd./Limited LLC/L.L.C. GmbH AG S.A./SA Corp./Corporation Co./Company PLC
    B.V./BV""".split()
PLACES = "North South East West Europe Asia America Pacific Central Canada France Germany UK USA".split()
GIVEN_NAMES = """
    John Joan Jon Jan Jane James Mary Mark Marc Maria Mario Marie Daniel Daniela Paul Paula Eric Erica
    Robert Roberta Michael Michelle Anna Anne Ana Peter Petra David Sarah Laura Lara Thomas Tim Tom Kim
    Karl Carla Carlos Julia Julian Alexander Alexandra Christian Christina Elizabeth William Richard
    Susan Jennifer Ahmed Mohammed Wei Li Yuki Priya Olga Ivan Fatima Andrew Andrea Francis Frances Louis
    Louise""".split()
STREETS = "Street/St/St. Road/Rd Avenue/Ave Lane/Ln Drive/Dr Place/Pl Way".split()
GOODS = """
    Cable Monitor Keyboard Drill Kettle Printer Camera Charger Speaker Router Bolt Washer Shampoo Coffee
    Jacket Lamp Battery Tablet Phone Filter""".split()
VARIANTS = """
    Black White Red Blue Silver Pro Mini Max Plus Large Small Left Right XL
    Zero Oak Mint Steel Kids""".split()
HAN_TRADES = """
    科技 贸易 电子 物流 银行 建设 食品 医药 汽车 电器 投资 保险 工业 商事 化学 网络技术 房地产开发""".split()


class Maker:
    def __init__(self, seed: int, size: int) -> None:
        self.dice = random.Random(seed)
        self.words = [self.made_up_word() for _ in range(max(60, size * self.dice.choice((1, 2, 4))))]
        self.word_weights = list(accumulate(1 / (rank + 3) for rank in range(len(self.words))))
        self.typo_rate = 0.0
        self.han = [chr(0x4E20 + self.dice.randrange(12000)) for _ in range(600)]

    def chance(self, share: float) -> bool:
        return self.dice.random() < share

    def made_up_word(self) -> str:
        starts = "b br c ch d f g gr h j k l m n p r s sh st t tr v w z".split() + [""]
        ends = "n r l s t m ck ng rd".split() + [""] * 7
        pick = self.dice.choice
        return "".join(
            pick(starts) + pick("aaeeiioou") + pick(ends) for _ in range(pick((1, 2, 2, 2, 3, 3)))
        ).title().ljust(3, "x")

    def word(self) -> str:
        return self.dice.choices(self.words, cum_weights=self.word_weights)[0]

    def sometimes(self, share: float, fact: str) -> str:
        return fact if self.chance(share) else ""

    def number(self, below: int) -> str:
        return str(self.dice.randrange(1, below))

    def mistyped(self, text: str) -> str:
        places = [at for at in range(1, len(text)) if not re.search(r"\d", text[max(0, at - 2):at + 3])]
        if len(text) < 5 or not places:
            return text
        at = self.dice.choice(places)
        letter = self.dice.choice("aeioubcdhklmnrst") if text.isascii() else self.dice.choice(self.han)
        head, own, tail = text[:at], text[at], text[at + 1:]
        return head + self.dice.choice((tail, own + own + tail, letter + tail, tail[:1] + own + tail[1:]))

    def lookalike(self, word: str) -> str:
        """Another word, as Roberta is beside Robert and Zambia beside Gambia."""
        pick = self.dice.choice
        at = self.dice.randrange(1, len(word))
        return pick((word + pick(("a", "a", "e", "i", "o", "s", "ia", "son", "er", "ton", "ds")),
                     word + pick(("a", "ia", "sen", "berg", "ine")),
                     word[:-1] + pick("aaoiyknqs"), word[:-1] + pick("aaoiyknqs"),
                     pick("BDGHKLMRSZ") + word[1:],
                     word[:at] + pick("aeioulnr") + word[at + 1:],
                     word[:at] + pick(("al", "en", "or", "ri")) + word[at + pick((0, 2)):]))

    def sloppy(self, text: str) -> str:
        for share in (self.typo_rate, self.typo_rate / 8):
            text = self.mistyped(text) if self.chance(share) else text
        return self.dice.choice((text, text, text.lower(), text.upper(), re.sub("[.,]", "", text)))

    def company(self) -> Thing:
        pick = self.dice.choice
        return (self.word(), self.sometimes(0.3, self.word()), self.sometimes(0.9, pick(TRADES)),
                self.sometimes(0.1, pick(PLACES)), self.sometimes(0.08, self.number(40)),
                str(self.dice.randrange(len(LEGAL_FORMS))))

    def spell_company(self, thing: Thing, is_typed: bool) -> Name:
        first, second, trade, place, number, legal = thing
        forms = LEGAL_FORMS[int(legal)].split("/")
        if not is_typed:
            return (joined(first, second, trade, place, number, forms[0]),)
        if len(trade) > 7 and self.chance(0.15):
            trade = trade[:self.dice.choice((3, 4, 5))] + self.sometimes(0.6, ".")
        elif self.chance(0.06):
            trade = ""
        words = [first, second, trade] if self.chance(0.9) else [trade, first, second]
        extra = self.sometimes(0.06, self.dice.choice(("Group", "International", "(old)", "HQ")))
        form = self.sometimes(0.55, self.dice.choice(forms if self.chance(0.95) else ["Ltd", "Inc"]))
        return (self.sloppy(joined(self.sometimes(0.04, "The"), *words, place, number, extra, form)),)

    def person(self) -> Thing:
        pick = self.dice.choice
        return (pick(GIVEN_NAMES), self.sometimes(0.3, pick("ABCDEJKLMRS")), self.word(),
                self.sometimes(0.06, pick(("Jr.", "Sr.", "II", "III"))))

    def spell_person(self, thing: Thing, is_typed: bool) -> Name:
        given, middle, family, suffix = thing
        if not is_typed:
            return (joined(given, middle, family, suffix),)
        given = given[0] + "." if self.chance(0.1) else given
        middle = self.sometimes(0.5, middle)
        words = (family + ",", given, middle) if self.chance(0.25) else (given, middle, family)
        return (self.sloppy(joined(self.sometimes(0.05, "Dr"), *words, suffix)),)

    def address(self) -> Thing:
        return (self.number(200), self.sometimes(0.3, self.dice.choice(PLACES[:4])), self.word(),
                str(self.dice.randrange(len(STREETS))), self.sometimes(0.2, self.number(20)),
                self.dice.choice(self.words[-12:]))

    def spell_address(self, thing: Thing, is_typed: bool) -> Name:
        house, side, street, kind, flat, town = thing
        kinds = STREETS[int(kind)].split("/")
        if not is_typed:
            return (joined(house, side, street, kinds[0], flat and "Apt " + flat) + ", " + town,)
        flat = flat and self.dice.choice(("Apt ", "#", "Apartment ", "Unit ")) + flat
        words = (house, side[:1] if self.chance(0.5) else side, street, self.dice.choice(kinds), flat)
        return (self.sloppy(joined(*words, self.sometimes(0.9, town))),)

    def product(self) -> Thing:
        pick = self.dice.choice
        return (pick(self.words[:15]), pick(GOODS), pick("ABKMSX") + self.sometimes(0.5, pick("CDGT")),
                self.number(900), self.sometimes(0.6, pick(VARIANTS)),
                self.sometimes(0.3, pick(VARIANTS[5:9])),
                self.sometimes(0.5, pick(("16", "32", "64", "250", "1.5", "2")) + pick(("GB", "ml", "m"))))

    def spell_product(self, thing: Thing, is_typed: bool) -> Name:
        brand, good, series, model, variant, edition, size = thing
        variant = joined(edition, variant)
        if not is_typed:
            return (joined(brand, f"{series}-{model}", good, variant, size),)
        words = [series + self.dice.choice(("", "-", " ")) + model, self.sometimes(0.85, good), variant, size]
        if self.chance(0.4):
            self.dice.shuffle(words)
        return (self.sloppy(joined(self.sometimes(0.9, brand), *words, self.sometimes(0.1, "New"))),)

    def listing(self) -> Thing:
        pick = self.dice.choice
        return (pick(self.words[:15]), pick(GOODS), "".join(self.dice.sample("ABDHKMRSTVX", 2)),
                str(self.dice.randrange(100, 9999)), self.sometimes(0.6, pick(("B", "W", "BK", "SL", "X"))))

    def spell_listing(self, thing: Thing, is_typed: bool) -> Name:
        """Each shop words it in its own way, and only the model number is sure."""
        brand, good, series, model, finish = thing
        pick = self.dice.choice
        features = random.Random(brand + good + model).sample(self.words[:60], 6)
        words = [pick((pick(features), pick(features), pick(VARIANTS[:5]),
                       self.number(60) + pick(("", "in", "W"))))
                 for _ in range(self.dice.randrange(9 if is_typed else 5))]
        code = series + pick(("", "-")) + model + self.sometimes(0.2, "/") + finish
        words.insert(pick((0, len(words))), code)
        return (joined(brand, *dict.fromkeys(words), self.sometimes(0.8, good)),)

    def han_company(self) -> Thing:
        pick = self.dice.choice
        town = self.dice.randrange(8) * 2
        return (self.sometimes(0.7, "".join(self.han[town:town + 2])), pick(self.han),
                pick(self.han) + self.sometimes(0.4, pick(self.han)), pick(HAN_TRADES))

    def spell_han_company(self, thing: Thing, is_typed: bool) -> Name:
        town, *rest = thing
        if not is_typed:
            return ("".join(thing) + "有限公司",)
        town = town and self.dice.choice((town, town, town + "市", ""))
        text = town + "".join(rest) + self.sometimes(0.1, "集团")
        text = self.mistyped(text) if self.chance(0.15) else text
        return (text + self.dice.choice(("", "公司", "有限公司", "股份有限公司")),)

    def title(self) -> Thing:
        filler = self.sometimes(0.3, self.dice.choice(("of", "the", "and", "for", "New", "North", "Two")))
        return (self.word(), filler, self.word(), self.sometimes(0.7, self.word()),
                self.sometimes(0.2, self.word()))

    def spell_title(self, thing: Thing, is_typed: bool) -> Name:
        words = self.dice.sample(thing, len(thing)) if is_typed and self.chance(0.2) else thing
        return (self.sloppy(joined(*words)) if is_typed else joined(*words),)

    def single_word(self) -> Thing:
        return (self.made_up_word(),)

    def resident(self) -> Thing:
        return (*self.person(), joined(*self.address()[:3]))

    def spell_resident(self, thing: Thing, is_typed: bool) -> Name:
        street = self.sometimes(0.9, self.sloppy(thing[-1])) if is_typed else thing[-1]
        return (*self.spell_person(thing[:-1], is_typed), street)

    def task(self, title: str, size: int, new: Callable[[], Thing],
             spell: Callable[[Thing, bool], Name]) -> Task:
        def sibling(thing: Thing) -> Thing:
            other = new()
            # A company's last fact is its legal form, which alone makes no other company.
            places = [at for at in range(2 * (new == self.listing), len(thing) - (new == self.company))
                      if thing[at] != other[at]]
            at = self.dice.choice(places or [0])
            words = [at for at, fact in enumerate(thing) if re.fullmatch("[A-Za-z]{4,}", fact)]
            lookalikes = 0.6 if new in (self.person, self.single_word) else 0.08
            if words and new != self.listing and self.chance(lookalikes):
                at = self.dice.choice(words)
                return (*thing[:at], self.lookalike(thing[at]), *thing[at + 1:])
            if new == self.address and thing[4] and self.chance(0.2):
                return (thing[4], *thing[1:4], thing[0], thing[5])
            # Elsewhere a fact that is left out is mostly a way to spell the same thing.
            differs = new in (self.product, self.address) or self.chance(0.3) or (thing[at] and other[at])
            return (*thing[:at], other[at], *thing[at + 1:]) if differs else other

        def more(share_of_siblings: float) -> Thing:
            return sibling(self.dice.choice(things)) if things and self.chance(share_of_siblings) else new()

        self.typo_rate = self.dice.choice((0.1, 0.3, 0.5, 0.9))
        things: list[Thing] = []
        crowding, absent = self.dice.choice((0, 0.1, 0.3)), self.dice.choice((0.15, 0.3, 0.5))
        for _ in range(size):
            things.append(more(crowding))
        things = list(dict.fromkeys(things))
        places = {thing: place for place, thing in enumerate(things)}
        count = min(400, size * 2)
        popular = self.dice.sample(things, min(len(things), self.dice.choice((count // 5 + 1, count * 4))))
        meant = [more(0.7) if self.chance(absent) else self.dice.choice(popular) for _ in range(count)]
        return Task(title, [spell(thing, False) for thing in things],
                    [spell(thing, self.chance(0.85)) for thing in meant],
                    [{places[thing]} if thing in places else set() for thing in meant])


def joined(*words: str) -> str:
    return " ".join(word for word in words if word)


def made_tasks(seed: int) -> list[Task]:
    tasks: list[Task] = []
    for size in (3, 4, 6, 8, 10, 15, 20, 30, 50, 80, 200, 600, 2000, 6000):
        maker = Maker(seed * 100_000 + size, size)
        kinds = {
            "companies": (maker.company, maker.spell_company),
            "people": (maker.person, maker.spell_person),
            "addresses": (maker.address, maker.spell_address),
            "products": (maker.product, maker.spell_product),
            "listings": (maker.listing, maker.spell_listing),
            "Han": (maker.han_company, maker.spell_han_company),
            "titles": (maker.title, maker.spell_title),
            "words": (maker.single_word, maker.spell_title),
            "residents": (maker.resident, maker.spell_resident),
        }
        tasks += [maker.task(title, size, new, spell) for title, (new, spell) in kinds.items()]
    return tasks
