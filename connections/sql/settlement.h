#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/run/spool.h"

namespace rowflow {

struct ChangeCounts {
    uint64_t inserted = 0;
    uint64_t updated = 0;
    uint64_t deleted = 0;
    uint64_t unchanged = 0;

    ChangeCounts& operator+=(const ChangeCounts& more) {
        inserted += more.inserted;
        updated += more.updated;
        deleted += more.deleted;
        unchanged += more.unchanged;
        return *this;
    }
};

/// What has come of the rows that a writer was given since it last settled. They count from 0.
struct Settlement {
    struct Refusal {
        uint64_t row;
        /// A clause. Null for a row whose key the table lacks.
        std::shared_ptr<const std::string> reason;
    };

    ChangeCounts counts;
    /// By row. It may stop short once there are more than were allowed.
    std::vector<Refusal> refusals;
    /// For `returning`: the number of a row and then those columns, by that number.
    std::unique_ptr<Spool> returned;
};

struct SettleOptions {
    /// The run fails at the next refusal after this many.
    uint64_t mostRefusals = UINT64_MAX;
    /// For a sync.
    bool deletesAbsent = true;
};

}
