#pragma once

#include "connections/formats/json/json_survey.h"
#include "runtime/run/late_keys.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// Turns the records of a surveyed file into rows.
class JsonRows {
public:
    /// A record that came by itself.
    struct Message {
        std::string partition;
        uint64_t offset;
        std::string_view text;
    };

    /// What records that are not from a file need.
    struct Feed {
        /// For a stream.
        LateKeys* lateKeys;
        /// Unless records are lines: that at a position of the block, given its text there.
        std::function<Message(uint32_t position, std::string_view text)> locate;
    };

    /// `types` is the setting, and `settings` may have `dateFormat` and `decimalMark`. Throws SettingError.
    JsonRows(JsonSurvey survey, const Json& types, std::string fileName, const Json& settings = {});

    const Schema& schema() const { return schema_; }
    const JsonSurvey& survey() const { return survey_; }
    /// What was guessed about the strings.
    const std::vector<std::string>& decisions() const { return decisions_; }
    /// As the method of Table.
    std::string refusalOf(size_t column) const;
    /// Whether some of the surveyed records lack the column's key.
    bool isSometimesAbsent(size_t column) const;

    /// The batch has only `columns`. `quick` off takes no short cuts.
    ScanResult read(const JsonBlock& block, const std::vector<size_t>& columns, bool quick) const {
        return read(block, columns, quick, fileName_);
    }
    /// The same where the survey was of several files.
    ScanResult read(const JsonBlock& block, const std::vector<size_t>& columns, bool quick,
                    const std::string& fileName, const Feed& feed = {}) const;

private:
    class BlockReader;

    void guessStrings(const Json& types, const Json& settings);
    void findKeysInTwoCases(const std::vector<std::optional<Type>>& declared);

    JsonSurvey survey_;
    std::string fileName_;
    Schema schema_;
    /// The columns before `types` converts them.
    std::vector<ColumnType> asRead_;
    std::vector<std::string> decisions_;
    std::map<size_t, std::string> refusals_;
};

}
