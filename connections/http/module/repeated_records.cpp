#include "connections/http/module/repeated_records.h"

#include "connections/http/module/envelope.h"

#include <span>

namespace rowflow {

RepeatedRecords::Finding RepeatedRecords::see(const std::vector<JsonToken>& records, int64_t growth) {
    if (!areDistinct_)
        return {};
    const std::hash<std::string_view> hash;
    const ReplyObject first(records.front());
    const ReplyObject::Member* idMember = first.ownId();
    std::vector<size_t> identities;
    identities.reserve(records.size());
    size_t known = 0;
    size_t knownAtStart = 0;
    for (const JsonToken& record : records) {
        const std::optional<JsonToken> id = idMember ? jsonAt(record, idMember->name) : std::nullopt;
        const bool hasId = id && id->kind != JsonNull;
        if (hasId && !texts_.insert(hash(record.text)).second) {
            ++known;
            knownAtStart += knownAtStart == identities.size() ? 1 : 0;
        }
        identities.push_back(hash(hasId ? id->text : record.text));
    }
    areDistinct_ = std::unordered_set(identities.begin(), identities.end()).size() == identities.size();
    if (!areDistinct_)
        return {};

    // How many records end the last page and start this one.
    const std::span tail(std::ranges::find(lastIdentities_, identities.front()), lastIdentities_.end());
    const size_t overlap =
        std::ranges::mismatch(tail, identities).in1 == tail.end() ? tail.size() : size_t(0);
    lastIdentities_ = std::move(identities);
    const bool wasPushedOn = knownAtStart == 0 || std::cmp_greater_equal(growth, knownAtStart);
    const size_t surplus = wasPushedOn || knownAtStart == overlap ? knownAtStart : 0;
    return {surplus, !wasPushedOn || known > surplus || overlap > surplus};
}

}
