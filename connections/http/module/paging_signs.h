#pragma once

#include "connections/http/module/envelope.h"

namespace rowflow {

/// The target of the link whose relation is "next" in a Link header, or nothing.
std::string nextLink(std::string_view header);

/// What a reply says, in any of the usual ways, about further pages.
struct PagingSigns {
    template <class Value>
    struct Sign {
        Value value;
        /// A path in the body, or the name of a header.
        std::string place;
        bool isHeader = false;

        /// For a message.
        std::string shownPlace() const;
    };

    /// The address of the next page.
    std::optional<Sign<std::string>> link;
    /// A cursor or number for it. Not `true` where its name may as well stand for this page.
    std::optional<Sign<bool>> cursor;
    /// Such as `has_more`.
    std::optional<Sign<bool>> hasMore;
    /// How many there are in all.
    std::optional<Sign<int64_t>> records;
    std::optional<Sign<int64_t>> pages;
    std::optional<int64_t> pageNumber;
    /// Where it says that it lacks records which no other page will bring, as after a time-out.
    std::optional<std::string> gap;
    /// Status 206.
    bool isPart = false;
    /// The paths of all the values that were looked at.
    std::vector<std::string> paths;

    void readHeaders(const HttpReply& reply);
    /// In a record, words such as `next`, `total` and `done` have meanings of their own.
    void read(const ReplyObject& object, bool isRecord);

    /// Whether it is one of the usual names for a link or cursor.
    static bool isUsualName(std::string_view path);

private:
    void readJsonHeader(const std::string& name, const std::string& value);
    void readNext(const ReplyObject& object, const ReplyObject::Member& member, bool isRecord);
    void readFlag(const ReplyObject& object, const ReplyObject::Member& member, bool isRecord);
    void readGap(const ReplyObject& object, const ReplyObject::Member& member);
    void readCount(const ReplyObject& object, const ReplyObject::Member& member, bool isRecord);
    void readLinks(const ReplyObject& object, const ReplyObject::Member& member, bool isRecord);
};

}
