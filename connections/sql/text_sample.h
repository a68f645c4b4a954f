#pragma once

#include "connections/formats/inference/column_evidence.h"

namespace rowflow {

/// Finds whether a database's column of text mostly holds numbers or times, which are then ordered by value.
class TextSample {
public:
    /// How many rows of a table show that, and how many characters of a cell.
    static constexpr size_t rows = 200;
    static constexpr size_t characters = 101;

    void add(std::string_view cell);
    /// Plain text, unless it does.
    ColumnType type() const;

private:
    ColumnEvidence evidence_{{.decimalMark = 0, .grouped = true}};
};

}
