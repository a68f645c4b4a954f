#pragma once

#include "connections/http/module/json_reply.h"

namespace rowflow {

/// An object of a reply, as it is searched for the usual ways of saying "error" and "there is more".
struct ReplyObject {
    struct Member {
        std::string name;
        /// The name's letters and digits in lower case, so that has_more and hasMore are one.
        std::string word;
        JsonToken value;

        bool is(std::initializer_list<std::string_view> words) const {
            return std::ranges::find(words, word) != words.end();
        }
        /// Null, false, 0, "", [] or {}.
        bool isBlank() const;
        /// Also where these stand in a string.
        std::optional<bool> truth() const;
        std::optional<int64_t> count() const;
    };

    /// It has no members unless the value is an object.
    explicit ReplyObject(const JsonToken& value, std::string path = "");

    const Member* find(std::initializer_list<std::string_view> words) const;
    std::string pathOf(const Member& member) const;
    /// Whether it has an id, as a record does. That of a request is none.
    bool hasId() const;
    /// The id that stands for the object itself, and not for another that it refers to.
    const Member* ownId() const { return find({"id", "uuid", "guid"}); }

    /// From the root of the reply.
    std::string path;
    std::vector<Member> members;
};

/// The objects around the records at `recordPath`, the outermost first, each without the member that leads
/// on.
std::vector<ReplyObject> envelopeOf(const JsonToken& root, std::string_view recordPath);

/// As `ReplyObject::Member::word`.
std::string wordOf(std::string_view name);

}
