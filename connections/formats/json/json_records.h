#pragma once

#include "connections/formats/json/json_blocks.h"

#include <span>
#include <unordered_map>

namespace rowflow {

inline constexpr size_t mostJsonKeys = 20'000;

/// Throws RunError if a file has more than `mostJsonKeys`.
void checkJsonKeyCount(size_t keys, const std::string& fileName, uint64_t line);

/// Parses and checks the records of one block, one at a time.
class JsonRecords {
public:
    struct Member {
        JsonToken value;
        /// Keys are numbered from 0 within the block.
        uint32_t key;
    };

    /// `quick` off takes no short cuts.
    JsonRecords(const JsonBlock& block, const std::string& fileName, bool quick);

    /// Moves to the next record, good or bad. Throws RunError where bad syntax hides the next one.
    bool next();

    /// Why the record cannot be a row; empty if it can.
    const std::string& problem() const { return problem_; }
    std::string_view text() const { return text_; }
    std::span<const Member> members() const { return {members_.data(), memberCount_}; }

    size_t keyCount() const { return keys_.size() - 1; }
    const std::string& keyName(uint32_t key) const { return *keys_[key + 1].name; }
    uint64_t blankLines() const { return blankLines_; }
    /// The line of a place in the block. Quick for places that ascend.
    uint64_t lineOf(const char* at);

private:
    /// The text that last led from one value to the next, such as `,"name":`. Records mostly repeat it,
    /// and then one comparison does for parsing the key and looking it up.
    struct LeadIn {
        /// The first bytes, under their mask. At the start they match nothing.
        std::array<uint64_t, 2> head{1, 1};
        std::array<uint64_t, 2> mask{};
        std::string_view text;
        uint32_t key = 0;

        void learn(std::string_view seen, uint32_t keySeen);
        bool standsAt(const char* at, const char* end) const;
    };

    struct Key {
        LeadIn next;
        /// The last record that had it.
        const char* record = nullptr;
        const std::string* name = nullptr;
    };

    bool nextLine();
    bool nextValue();
    const char* record(const char* start);
    const char* object(const char* start);
    const char* leadIn(const char* at, uint32_t previous);
    void noteRepeat(uint32_t key);

    const JsonBlock& block_;
    const std::string& fileName_;
    const JsonSyntax syntax_;
    const bool quick_;
    const bool allUtf8_;
    const char* at_;
    bool needsComma_;

    std::string problem_;
    std::string_view text_;
    /// Has room for each key once, and one more.
    std::vector<Member> members_{1};
    size_t memberCount_ = 0;
    /// Entry 0 stands for the start of a record.
    std::vector<Key> keys_{1};
    std::unordered_map<std::string, uint32_t> keyNumbers_;

    uint64_t blankLines_ = 0;
    const char* counted_;
    uint64_t line_;
};

}
