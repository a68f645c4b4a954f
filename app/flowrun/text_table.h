#pragma once

#include <set>
#include <string>
#include <vector>

namespace rowflow {

/// Cells in aligned columns, for a terminal.
class TextTable {
public:
    explicit TextTable(std::set<size_t> rightAligned = {}) : rightAligned_(std::move(rightAligned)) {}

    void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
    std::string text() const;

private:
    std::set<size_t> rightAligned_;
    std::vector<std::vector<std::string>> rows_;
};

/// The text on one line of at most `width` columns, with control characters made visible so that data
/// cannot steer the terminal.
std::string forTerminal(std::string_view text, size_t width = 1000);

}
