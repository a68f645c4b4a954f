#pragma once

#include <string>

namespace rowflow {

/// A trait of a node whose columns depend on its rows.
struct LearnedColumns {
    /// Sentences for a later node that names a column which is not there.
    std::string whyOneMayBeMissing;
};

}
