#include "connections/salesforce/salesforce_ids.h"

#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

constexpr size_t shortSize = 15;
constexpr size_t groupSize = 5;
/// Each of the last three characters has a bit for each capital in one group.
constexpr std::string_view caseDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345";

constexpr char upperAscii(char c) {
    return isAsciiLetter(c) ? static_cast<char>(lowerAscii(c) - 'a' + 'A') : c;
}

}

std::optional<std::string> fullSalesforceId(std::string_view text) {
    const bool isFull = text.size() == shortSize + shortSize / groupSize;
    if ((!isFull && text.size() != shortSize) ||
        !std::ranges::all_of(text, [](char c) { return isDigit(c) || isAsciiLetter(c); }))
        return std::nullopt;
    std::string id(text.substr(0, shortSize));
    for (size_t group = 0; group < shortSize / groupSize; ++group) {
        const size_t stated = isFull ? caseDigits.find(upperAscii(text[shortSize + group])) : 0;
        size_t capitals = 0;
        for (size_t place = 0; place < groupSize; ++place) {
            char& c = id[group * groupSize + place];
            if (isFull)
                c = (stated >> place & 1) != 0 ? upperAscii(c) : lowerAscii(c);
            capitals |= static_cast<size_t>(c != lowerAscii(c)) << place;
        }
        if (isFull && capitals != stated)
            return std::nullopt;
        id += caseDigits[capitals];
    }
    return id;
}

const Collation asSalesforceId{"taking ids of 15 and 18 characters alike",
                               [](std::string_view text, char* out) {
                                   const std::optional<std::string> id = fullSalesforceId(text);
                                   return std::ranges::copy(id ? std::string_view(*id) : text, out).out;
                               }};

}
