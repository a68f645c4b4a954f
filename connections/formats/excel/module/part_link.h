#pragma once

#include <string>
#include <string_view>

namespace rowflow {

/// A relationship from one part of a workbook to another.
struct PartLink {
    /// The last word of its type, such as "worksheet".
    std::string kind;
    std::string part;
};

/// The part that lists the links of `part`, or those of the whole file if that is empty.
std::string linksPartOf(const std::string& part);

PartLink linkFrom(const std::string& part, std::string_view type, std::string_view target);

}
