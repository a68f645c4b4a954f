#include "runtime/tables/predicate.h"

#include <algorithm>
#include <iterator>

namespace rowflow {
namespace {

using Kind = Predicate::Kind;

constexpr size_t mostParts = 100;

/// Adds `part` to a list that is joined by `kind`, unless the list already says as much.
void addPart(std::vector<Predicate>& parts, Predicate part, Kind kind) {
    if (part.kind == kind) {
        for (Predicate& inner : part.parts)
            addPart(parts, std::move(inner), kind);
        return;
    }
    const Kind listKind = kind == Kind::Any ? Kind::In : Kind::NotIn;
    for (Predicate& other : parts) {
        if (other == part || std::ranges::count(part.parts, other) > 0)
            return;
        if (part.kind == listKind && other.kind == listKind && other.column == part.column &&
            other.type == part.type) {
            std::ranges::move(part.values, std::back_inserter(other.values));
            return;
        }
    }
    std::erase_if(parts, [&](const Predicate& other) { return std::ranges::count(other.parts, part) > 0; });
    parts.push_back(std::move(part));
}

Predicate joined(std::vector<Predicate> parts, Kind kind) {
    Predicate whole{kind};
    for (Predicate& part : parts) {
        if (!part.isTest() && part.kind != kind && part.parts.empty())
            return std::move(part);
        if (whole.parts.size() < mostParts)
            addPart(whole.parts, std::move(part), kind);
        else if (kind == Kind::Any)
            return Predicate::always();
    }
    return whole.parts.size() == 1 ? std::move(whole.parts.front()) : std::move(whole);
}

}

Predicate allOf(std::vector<Predicate> parts) {
    return joined(std::move(parts), Kind::All);
}

Predicate anyOf(std::vector<Predicate> parts) {
    return joined(std::move(parts), Kind::Any);
}

Predicate withTestsReplaced(const Predicate& predicate,
                            const std::function<Predicate(const Predicate&)>& replace) {
    if (predicate.isTest())
        return replace(predicate);
    std::vector<Predicate> parts;
    parts.reserve(predicate.parts.size());
    for (const Predicate& part : predicate.parts)
        parts.push_back(withTestsReplaced(part, replace));
    return joined(std::move(parts), predicate.kind);
}

Predicate withinLimits(const Predicate& predicate, size_t mostValues) {
    // SQLite takes expressions up to 1,000 deep, and MySQL's packets can be as small as a few megabytes.
    size_t testsLeft = 150;
    size_t bytesLeft = 1 << 20;
    return withTestsReplaced(predicate, [&](const Predicate& test) {
        size_t bytes = 0;
        for (const std::string& value : test.values)
            bytes += value.size();
        if (testsLeft == 0 || test.values.size() > mostValues || bytes > bytesLeft)
            return Predicate::always();
        --testsLeft;
        mostValues -= test.values.size();
        bytesLeft -= bytes;
        return test;
    });
}

}
