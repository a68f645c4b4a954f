#pragma once

#include "connections/formats/output_buffer.h"
#include "runtime/columns/batch.h"
#include "runtime/run/late_keys.h"

#include <string>

namespace rowflow {

/// Writes rows as compact objects, one to a line.
class JsonFormat {
public:
    /// With `lines` each row ends its line. Without, each starts one, and commas stand between them.
    JsonFormat(const std::vector<std::string>& names, bool lines);

    /// `batch` has at least one row.
    OutputBuffer format(const Batch& batch) const;
    /// Each object ends with its row's late keys, unless a column has the same name.
    OutputBuffer format(const Batch& batch, const LateKeys& lateKeys) const;

private:
    std::vector<std::string> names_;
    bool lines_;
    /// The text before each cell of a row, and then that after the last.
    std::shared_ptr<Column> joints_;
};

}
