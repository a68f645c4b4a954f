#include "runtime/values/amount_text.h"

#include "runtime/text/ascii.h"

#include <utility>

namespace rowflow {
namespace {

using Text = std::string_view;

/// ISO 4217, without ALL, CUP, MOP, SOS and TOP, which are far more often words.
constexpr Text currencyCodes =
    " AED AFN AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF"
    " CHF CLP CNH CNY COP CRC CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD"
    " HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR"
    " LRD LSL LYD MAD MDL MGA MKD MMK MNT MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK"
    " PHP PKR PLN PYG QAR RMB RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SRD SSP STN SYP SZL THB TJS TMT"
    " TND TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW ZWG ";
constexpr Text currencyWords =
    " kr kr. Kr Kr. Fr. SFr. zł Kč Ft lei Rs Rs. Rp Rp. TL Euro euro лв лв. руб руб. грн 円 元 원 ";
constexpr Text currencySigns = " $ ¢ £ ¥ ฿ ￥ ";

bool isListed(Text word, Text list) {
    for (size_t at = list.find(word); at != Text::npos; at = list.find(word, at + 1)) {
        if (at > 0 && list[at - 1] == ' ' && at + word.size() < list.size() && list[at + word.size()] == ' ')
            return word.find(' ') == Text::npos;
    }
    return false;
}

bool isCurrencySign(Text unit) {
    // Unicode's block of currency symbols, from U+20A0 on.
    if (unit.size() == 3 && unit.starts_with("\xE2\x82") && static_cast<uint8_t>(unit[2]) >= 0xA0)
        return true;
    // R$, US$, $CA and CN¥ have a country beside the sign.
    const auto isCapital = [](char c) { return c >= 'A' && c <= 'Z'; };
    size_t letters = 0;
    for (; !unit.empty() && isCapital(unit.front()); ++letters)
        unit.remove_prefix(1);
    for (; !unit.empty() && isCapital(unit.back()); ++letters)
        unit.remove_suffix(1);
    return !unit.empty() && letters <= 3 && isListed(unit, currencySigns);
}

Text usualNameOf(Text unit) {
    constexpr std::pair<Text, Text> names[] = {{"EUR", "€"},  {"Euro", "€"},  {"euro", "€"}, {"USD", "$"},
                                               {"US$", "$"},  {"GBP", "£"},   {"INR", "₹"},  {"JPY", "¥"},
                                               {"円", "¥"},   {"￥", "¥"},    {"PLN", "zł"}, {"CZK", "Kč"},
                                               {"BRL", "R$"}, {"Fr.", "CHF"}, {"kr.", "kr"}};
    const auto* found = std::ranges::find(names, unit, &std::pair<Text, Text>::first);
    return found == std::end(names) ? unit : found->second;
}

Text takeUnit(Text& units) {
    const Text unit = units.substr(0, units.find(' '));
    units.remove_prefix(std::min(unit.size() + 1, units.size()));
    return unit;
}

/// The signs on one side of the digits.
struct Signs {
    int minuses = 0;
    int pluses = 0;
    int opens = 0;
    int closes = 0;

    /// Removes signs and spaces from both ends.
    Text peel(Text text) {
        while (!text.empty() && take(text.front()))
            text.remove_prefix(1);
        while (!text.empty() && take(text.back()))
            text.remove_suffix(1);
        if (text.size() < 2)
            return text;
        for (const auto& [wide, plain] :
             {std::pair<Text, char>{"\u00A0", ' '}, {"\u202F", ' '}, {"\u2212", '-'}, {"\u2013", '-'}}) {
            if (text.starts_with(wide) && take(plain))
                return peel(text.substr(wide.size()));
            if (text.ends_with(wide) && take(plain))
                return peel(text.substr(0, text.size() - wide.size()));
        }
        return text;
    }

    bool take(char c) {
        minuses += c == '-' ? 1 : 0;
        pluses += c == '+' ? 1 : 0;
        opens += c == '(' ? 1 : 0;
        closes += c == ')' ? 1 : 0;
        return c == '-' || c == '+' || c == '(' || c == ')' || isAsciiSpace(c);
    }
};

bool isMark(char c) {
    return c == '.' || c == ',';
}

/// 12,- is twelve and no cents.
Text withoutDashForCents(Text after) {
    if (after.size() < 2 || !isMark(after[0]))
        return after;
    for (const Text dash : {"--", "-", "\u2013", "\u2014"}) {
        if (after.substr(1).starts_with(dash))
            return after.substr(1 + dash.size());
    }
    return after;
}

/// Accounting formats show a zero as the currency and a dash.
std::optional<Amount> dashAsZero(Text text) {
    Signs signs;
    const Text unit = signs.peel(text);
    if (signs.minuses != 1 || signs.pluses + signs.opens + signs.closes > 0 || !isCurrencySign(unit))
        return std::nullopt;
    return Amount{"0", unit};
}

}

std::optional<Amount> splitAmount(Text text) {
    size_t first = 0;
    while (first < text.size() && !isDigit(text[first]))
        ++first;
    if (first == text.size())
        return dashAsZero(text);
    size_t end = text.size();
    while (!isDigit(text[end - 1]))
        --end;
    // The point of "Fr.5" is the currency's.
    if (first > 0 && isMark(text[first - 1]) && (first == 1 || !isAsciiLetter(text[first - 2])))
        --first;

    Signs before;
    Signs after;
    const Text leading = before.peel(text.substr(0, first));
    const Text trailing = after.peel(withoutDashForCents(text.substr(end)));
    const int negations = before.minuses + after.minuses + before.opens;
    if (before.opens != after.closes || before.closes + after.opens + after.pluses > 0 ||
        negations + before.pluses > 1)
        return std::nullopt;
    // In $5 CAD, the code says which dollar it is.
    if (!leading.empty() && !trailing.empty() &&
        !(isCurrencySign(leading) && isListed(trailing, currencyCodes)))
        return std::nullopt;
    return Amount{text.substr(first, end - first),
                  trailing.empty() ? leading : trailing,
                  negations > 0,
                  before.opens + after.minuses > 0,
                  before.pluses > 0,
                  trailing.empty() && !leading.empty()};
}

bool hasAmountUnit(const Amount& amount) {
    const Text unit = amount.unit;
    if (unit.empty() || unit.size() > 8)
        return false;
    if (unit == "%" || isCurrencySign(unit))
        return true;
    // AMD64 and CAD-12 are names.
    const bool isJoined = amount.unitIsFirst && isAsciiLetter(unit.back()) &&
                          !isAsciiSpace(unit.data()[unit.size()]) && unit.data()[unit.size()] != '\xC2';
    if (isJoined && std::ranges::none_of(amount.digits, isMark) && !isListed(unit, " USD EUR GBP CHF JPY "))
        return false;
    return isListed(unit, currencyCodes) || isListed(unit, currencyWords);
}

bool impliesDecimalPoint(const Amount& amount) {
    return isListed(amount.unit, " 円 元 원 ¥ ￥ ₩ JPY KRW ") ||
           (amount.unitIsFirst && isListed(amount.unit, " $ £ ₹ US$ USD GBP INR "));
}

bool fitsUnits(const Amount& amount, Text units) {
    if (amount.unit.empty())
        return true;
    if (units == anyUnit)
        return hasAmountUnit(amount);
    return !areSeveralUnits(units) &&
           (amount.unit == units || usualNameOf(amount.unit) == usualNameOf(units));
}

void addUnits(std::string& units, Text more) {
    while (!more.empty() && more != units) {
        const Text unit = takeUnit(more);
        bool isKnown = false;
        for (Text known = units; !known.empty() && !isKnown;)
            isKnown = usualNameOf(takeUnit(known)) == usualNameOf(unit);
        if (!isKnown)
            units.append(units.empty() ? "" : " ").append(unit);
    }
}

std::string describeUnits(Text units) {
    std::string text(takeUnit(units));
    while (!units.empty()) {
        const Text unit = takeUnit(units);
        text.append(units.empty() ? " and " : ", ").append(unit);
    }
    return text;
}

}
