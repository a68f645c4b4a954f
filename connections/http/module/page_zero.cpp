#include "connections/http/module/page_zero.h"

#include "connections/http/module/envelope.h"

namespace rowflow {
namespace {

size_t identityOf(const JsonToken& record) {
    const ReplyObject object(record);
    const ReplyObject::Member* id = object.ownId();
    return std::hash<std::string_view>()(id && id->value.kind != JsonNull ? id->value.text : record.text);
}

}

size_t hashOfRecords(const std::vector<JsonToken>& records) {
    return std::hash<std::string_view>()({records.front().text.begin(), records.back().text.end()});
}

PageZero::PageZero(const std::vector<JsonToken>& records) : hash_(hashOfRecords(records)) {
    for (const JsonToken& record : records)
        identities_.insert(identityOf(record));
}

PageZero::Likeness PageZero::compare(const std::vector<JsonToken>& records) const {
    if (hashOfRecords(records) == hash_)
        return Likeness::Same;
    std::set<size_t> shared;
    for (const JsonToken& record : records) {
        if (const size_t identity = identityOf(record); identities_.contains(identity))
            shared.insert(identity);
    }
    return shared.size() * 2 > records.size() ? Likeness::Similar : Likeness::Other;
}

}
