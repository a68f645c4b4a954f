#include "runtime/text/names.h"

#include "runtime/text/utf8.h"

#include <QString>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace rowflow {
namespace {

QString folded(std::string_view name) {
    return QString::fromUtf8(name).toCaseFolded();
}

/// Edit distance in which a swap of neighbours, the commonest slip, counts once.
qsizetype typingDistance(const QString& a, const QString& b) {
    std::vector<qsizetype> beforeLast(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
    std::iota(last.begin(), last.end(), 0);
    for (qsizetype i = 1; i <= a.size(); ++i) {
        row[0] = i;
        for (qsizetype j = 1; j <= b.size(); ++j) {
            row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = std::min(row[j], beforeLast[j - 2] + 1);
        }
        beforeLast.swap(last);
        last.swap(row);
    }
    return last.back();
}

}

std::optional<size_t> findName(std::string_view wanted, const std::vector<std::string>& names) {
    if (const auto exact = std::find(names.begin(), names.end(), wanted); exact != names.end())
        return exact - names.begin();
    const QString wantedFolded = folded(wanted);
    std::optional<size_t> found;
    for (size_t i = 0; i < names.size(); ++i) {
        if (folded(names[i]) != wantedFolded)
            continue;
        if (found)
            return std::nullopt;
        found = i;
    }
    return found;
}

std::string foldedName(std::string_view name) {
    return folded(name).toStdString();
}

std::optional<std::string> nearestName(std::string_view unknown, const std::vector<std::string>& known) {
    constexpr qsizetype longestCompared = 100;
    const QString wanted = folded(unknown).left(longestCompared);
    const std::string* nearest = nullptr;
    qsizetype least = std::max<qsizetype>(2, wanted.size() / 2 + 1);
    for (const std::string& name : known) {
        const qsizetype distance = typingDistance(wanted, folded(name).left(longestCompared));
        if (distance < least) {
            least = distance;
            nearest = &name;
        }
    }
    return nearest && least < wanted.size() ? std::optional(*nearest) : std::nullopt;
}

std::string suggestName(std::string_view unknown, const std::vector<std::string>& known) {
    if (known.empty())
        return "There are none.";
    if (const std::optional<std::string> nearest = nearestName(unknown, known))
        return fmt::format("Did you mean {}?", inQuotes(*nearest));
    constexpr size_t mostListed = 15;
    std::vector<std::string> listed;
    for (size_t i = 0; i < std::min(known.size(), mostListed); ++i)
        listed.push_back(inQuotes(known[i]));
    return fmt::format("Choose from {}{}.", fmt::join(listed, ", "),
                       known.size() > mostListed ? " and more" : "");
}

bool isNearlyEqual(std::string_view a, std::string_view b) {
    constexpr size_t longName = 8;
    return typingDistance(folded(a), folded(b)) <= (std::min(a.size(), b.size()) < longName ? 1 : 2);
}

void makeNamesUnique(std::vector<std::string>& names) {
    std::set<std::string> taken(names.begin(), names.end());
    std::map<std::string, int> lastNumber;
    for (std::string& name : names) {
        int& number = lastNumber[name];
        if (++number == 1)
            continue;
        while (!taken.insert(fmt::format("{}_{}", name, number)).second)
            ++number;
        name = fmt::format("{}_{}", name, number);
    }
}

}
