#pragma once

#include "runtime/tables/table.h"

namespace rowflow {

/// Collects the records of one stretch of a file that could not be read.
class BadRows {
public:
    /// `position` is the record's row number, less the first of the stretch. `file` is for one that is not
    /// from the stretch's own.
    void add(uint32_t position, uint64_t line, std::string_view text, std::string problem,
             std::string file = {});
    bool empty() const { return rows_.empty(); }

    /// Sets the result's `badRows` and `errors`. Its `rows` must have their first number.
    void moveInto(ScanResult& result, const std::string& fileName, std::string_view lineWord = "line");

private:
    struct BadRow {
        uint32_t position;
        uint64_t line;
        std::string text;
        std::string problem;
        std::string file;
    };

    std::vector<BadRow> rows_;
};

}
