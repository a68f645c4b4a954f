#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/columns/schema.h"
#include "runtime/flow/references.h"

#include <optional>

namespace rowflow {

// The lines that a process plugin reads and writes, as docs/plugins.md describes them.

inline constexpr int protocolVersion = 1;
inline constexpr std::string_view endRequest = R"({"end":true})";

/// The columns are values, not spellings. A source is sent none, and the most rows that it should give.
std::string batchRequest(const Batch& rows);

/// The columns that a node adds on one output.
struct ProgramOutput {
    std::string port;
    Schema columns;
};

struct ProgramAnswer {
    struct Rows {
        /// For each, the row of the request that it comes from. For a source: 0, 1, …
        RowList origins;
        /// As the program spelled them, and as values.
        std::vector<ColumnPtr> texts;
        std::vector<ColumnPtr> values;
    };

    /// One for each output.
    std::vector<Rows> outputs;
    /// By the rows of the request, or those of a source's answer. A cell that does not fit its type is one.
    RowErrors errors;
    /// A source has given its last rows.
    bool done = false;
};

/// `requestRows` is absent for a source. Throws RunError if the answer breaks the protocol.
ProgramAnswer parseAnswer(std::string line, const std::vector<ProgramOutput>& outputs,
                          std::optional<size_t> requestRows, const References& references);

}
