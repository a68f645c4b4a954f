#include "connections/formats/inference/table_words.h"

#include "runtime/text/ascii.h"

#include <QString>
#include <QStringList>

#include <bitset>
#include <set>
#include <vector>

namespace rowflow {
namespace {

/// Matches words in lower case, upper case or with a capital, without decoding the text that it is asked for.
class WordSet {
public:
    explicit WordSet(const char* spaced) {
        for (const QString& word : QString::fromUtf8(spaced).split(' ')) {
            for (const QString& form : {word, word.toUpper(), word.left(1).toUpper() + word.mid(1)})
                starts_.set(hashOfStart(*words_.insert(lowerAscii(form.toStdString())).first));
        }
    }

    bool has(std::string_view word) const {
        return !word.empty() && starts_[hashOfStart(word)] && words_.contains(lowerAscii(word));
    }

private:
    static constexpr size_t buckets = 1 << 14;

    static size_t hashOfStart(std::string_view word) {
        size_t hash = word.size();
        for (const char c : word.substr(0, 4))
            hash = hash * 37 + static_cast<unsigned char>(lowerAscii(c));
        return hash % buckets;
    }

    std::set<std::string> words_;
    std::bitset<buckets> starts_;
};

/// Takes the next run of letters off the text. Empty at the end.
std::string_view takeWord(std::string_view& text) {
    const auto isLetterAt = [&](size_t at) {
        return isAsciiLetter(text[at]) ||
               (static_cast<unsigned char>(text[at]) >= 0x80 && !text.substr(at).starts_with("\u00A0"));
    };
    while (!text.empty() && !isLetterAt(0))
        text.remove_prefix(text.starts_with("\u00A0") ? 2 : 1);
    size_t size = 0;
    while (size < text.size() && isLetterAt(size))
        ++size;
    const std::string_view word = text.substr(0, size);
    text.remove_prefix(size);
    return word;
}

bool hasWordOf(const WordSet& words, std::string_view cell) {
    for (std::string_view word; !(word = takeWord(cell)).empty();) {
        if (words.has(word))
            return true;
    }
    return false;
}

/// For the scripts that put no spaces between words.
bool holdsUnspacedTotal(std::string_view word) {
    static constexpr std::string_view totals[] = {"合計", "合计", "総計", "总计", "總計", "小計",
                                                  "小计", "集計", "汇总", "総数", "总数", "总和",
                                                  "共计", "합계", "총계", "소계", "총합", "รวม"};
    return word == "計" || word == "계" ||
           std::ranges::any_of(totals, [&](std::string_view total) { return word.find(total) != word.npos; });
}

}

RowLabel labelOf(std::string_view cell) {
    constexpr size_t longestLabel = 80;
    static const WordSet totals(
        "total totals subtotal subtotals grandtotal sum sums summary overall ttl tot totaux somme ensemble "
        "cumul summe summen gesamt insgesamt zusammen ergebnis gesamtergebnis teilergebnis gesamtsumme "
        "zwischensumme endsumme gesamtbetrag totale totali subtotale somma totales totais suma soma totaal "
        "totalen subtotaal eindtotaal som summa totalt totalsumma delsumma totalsum delsum hovedtotal ialt "
        "samlet alt samtals yhteensä kokku kopā viso razem ogółem łącznie celkem součet spolu celkom súčet "
        "összesen összeg végösszeg mindösszesen részösszeg skupaj ukupno укупно gjithsej toplam toplamı cəmi "
        "итого итог всего сумма разом усього всього підсумок общо вкупно барлығы σύνολο συνολο άθροισμα "
        "jumlah tổng kabuuan jumla المجموع مجموع الإجمالي إجمالي الاجمالي جمع סה סך סה״כ कुल योग মোট Σ ∑");
    static const WordSet averages("average avg mean durchschnitt mittelwert moyenne promedio media média "
                                  "gemiddelde gemiddeld medel średnia среднее 平均 평균 Ø");
    static const WordSet statistics("min max minimum maximum median stddev");
    static const WordSet counts("count anzahl nombre");
    static const WordSet results(
        "net netto nettobetrag gross brutto bruttobetrag brut bruto neto rechnungsbetrag ytd qtd mtd");
    static const WordSet amounts("amount due payable betrag montant importe");
    static const WordSet balances("balance saldo solde kontostand anfangssaldo endsaldo schlusssaldo");
    static const WordSet ends("opening closing beginning starting ending previous final initial alter neuer "
                              "ancien nouveau inicial anterior");
    if (cell.size() > longestLabel)
        return RowLabel::None;
    RowLabel label = RowLabel::None;
    bool isFirst = true;
    for (std::string_view word; !(word = takeWord(cell)).empty(); isFirst = false) {
        const auto lead = static_cast<unsigned char>(word[word.size() < 3 ? 0 : word.size() - 3]);
        if (totals.has(word) || (lead >= 0xE0 && holdsUnspacedTotal(word)) ||
            (isFirst && equalIgnoringAsciiCase(word, "all")))
            return RowLabel::Total;
        if (!isFirst)
            continue;
        // "Net Solutions" and "Balance Bikes" are names.
        std::string_view rest = cell;
        const auto endsAfter = [&](const WordSet& words) {
            return words.has(takeWord(rest)) && takeWord(rest).empty();
        };
        const auto standsAlone = [&] { return std::ranges::none_of(cell, isAsciiLetter); };
        if (averages.has(word))
            label = RowLabel::Average;
        else if (counts.has(word))
            label = standsAlone() ? RowLabel::Count : RowLabel::OtherStatistic;
        else if (statistics.has(word))
            label = RowLabel::OtherStatistic;
        else if (results.has(word) ? standsAlone() || endsAfter(amounts)
                                   : amounts.has(word) && endsAfter(amounts))
            label = RowLabel::Result;
        else if (balances.has(word) ? standsAlone() || endsAfter(ends)
                                    : ends.has(word) && endsAfter(balances))
            label = RowLabel::Balance;
    }
    return label;
}

bool namesResult(std::string_view cell) {
    static const WordSet results(
        "net profit loss surplus deficit result margin difference balance gewinn verlust überschuss "
        "differenz saldo résultat bénéfice resultado beneficio utile winst");
    return hasWordOf(results, cell);
}

bool namesTax(std::string_view cell) {
    static const WordSet taxes(
        "vat tax gst hst mwst ust mehrwertsteuer umsatzsteuer tva iva btw moms mva ндс");
    return hasWordOf(taxes, cell);
}

bool isPlainlyTotal(std::string_view cell) {
    static const WordSet words("grand sub subtotal subtotals totals sous général gesamtergebnis teilergebnis "
                               "gesamtsumme zwischensumme insgesamt subtotale subtotaal eindtotaal итого");
    if (cell.find(':') != cell.npos)
        return true;
    return hasWordOf(words, cell);
}

bool namesQuarterOrHalf(std::string_view cell) {
    return cell.size() > 1 && (cell[0] == 'Q' || cell[0] == 'H') && cell[1] >= '1' && cell[1] <= '4' &&
           (cell.size() == 2 || !isDigit(cell[2]));
}

bool isRule(std::string_view cell) {
    cell = trimAscii(cell);
    return cell.size() > 1 && cell.find_first_not_of("-=_+") == cell.npos;
}

NoteSigns noteSignsOf(std::string_view cell) {
    static const WordSet openings(
        "source sources note notes footnote exported generated created printed downloaded extracted "
        "copyright confidential disclaimer page report end closing ending opening balance quelle stand "
        "erstellt hinweis seite kontostand anfangssaldo endsaldo saldo solde fuente fonte bron источник");
    static const WordSet endings("eof end trailer trl footer endsaldo anfangssaldo kontostand");
    static const WordSet exports("exported generated downloaded extracted");
    static const WordSet imprints("copyright page seite");
    static const WordSet links("by on at from with of von");
    static const WordSet counted("row rows record records zeilen datensätze lignes filas");
    cell = trimAscii(cell);
    for (const std::string_view sign :
         {"# ", "##", "* ", "**", "// ", "-- ", "---", "===", "___", "```", "©", "†", "¹", "\x1A"}) {
        if (cell.starts_with(sign))
            return NoteSigns::Plain;
    }
    const bool hasColon = cell.ends_with(':') || cell.find(": ") != cell.npos || cell.find("：") != cell.npos;
    const bool hasDigits = std::ranges::any_of(cell, isDigit);
    const size_t words = countWords(cell);
    const bool mayHoldDate = std::ranges::count_if(cell, isDigit) > 4 && words > 2;
    const bool startsWithWord = !cell.empty() && isAsciiLetter(cell[0]);
    const std::string_view first = takeWord(cell);
    const bool isOneWord = cell.empty();
    const std::string_view second = takeWord(cell);
    const bool isCount = words > 1 && hasDigits && (counted.has(first) || counted.has(second));
    // A first word is not enough, since names such as "Source Logistics Ltd" and "Row 12" have them too.
    if ((openings.has(first) && (hasColon || mayHoldDate)) || (isCount && (hasColon || !startsWithWord)) ||
        (exports.has(first) && links.has(second)) ||
        (hasDigits && imprints.has(first) && (second.empty() || links.has(second))))
        return NoteSigns::Plain;
    return hasColon || isCount || (words > 1 ? openings.has(first) : isOneWord && endings.has(first))
               ? NoteSigns::Some
               : NoteSigns::None;
}

bool readsAsUnit(std::string_view cell) {
    constexpr size_t longestUnit = 24;
    static const WordSet units(
        "m mm cm km nm um ft in mi yd g kg mg ug t lb lbs oz l ml gal s sec ms us ns min h hr hrs d day days "
        "yr year years k c f deg degc degf degree degrees rad pa hpa kpa mpa bar mbar psi atm v mv kv volt "
        "volts a ma amp amps w kw mw wh kwh mwh j kj kcal n kn hz khz mhz rpm db dbm lux ppm ppb ph mol mmol "
        "kb mb gb bytes mph kph kmh knots pcs pc stk units count percent pct usd eur gbp chf jpy cny cad aud "
        "sek nok dkk pln inr brl euro mio utc yyyy hh dd ts rn avg smp meter meters metres seconds minutes "
        "hours celsius tonnes number persons thousands anzahl prozent stück tsd");
    cell = trimAscii(cell);
    if (cell.empty() || cell.size() > longestUnit)
        return false;
    if ((cell.starts_with('[') && cell.ends_with(']')) ||
        (cell.starts_with('(') && cell.ends_with(')') && cell.size() < 7))
        return true;
    if (isDigit(cell[0]) && !cell.starts_with("1/"))
        return false;
    for (const std::string_view sign : {"%", "°", "µ", "μ", "²", "³", "‰", "Ω", "℃", "$", "€", "£", "¥"}) {
        if (cell.find(sign) != cell.npos)
            return true;
    }
    return units.has(takeWord(cell));
}

bool isUsualColumnName(std::string_view cell) {
    static const WordSet names(
        "id key code name names firstname lastname surname title type category group label item product sku "
        "description customer account region country state city address email phone date time year month "
        "status amount price qty quantity value department company size vorname nachname ort stadt land "
        "datum "
        "jahr betrag artikel kunde nr nom prénom ville pays nombre ciudad país fecha nome naam");
    // "North region" and "Item 7" are values.
    if (countWords(cell) > 1 || std::ranges::any_of(cell, isDigit))
        return false;
    return hasWordOf(names, cell);
}

size_t countWords(std::string_view cell) {
    size_t words = 0;
    for (size_t at = 0; at < cell.size(); ++at)
        words += cell[at] != ' ' && (at == 0 || cell[at - 1] == ' ') ? 1 : 0;
    return words;
}

}
