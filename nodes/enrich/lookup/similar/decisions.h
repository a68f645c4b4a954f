#pragma once

#include <map>
#include <string>
#include <vector>

namespace rowflow {

/// What a person has said of one pair. Both texts are as the port `review` gives them.
struct Decision {
    std::string key;
    std::string candidate;
    bool isMatch;
};

/// By their keys, and for one key in the order of the file.
using Decisions = std::map<std::string, std::vector<Decision>, std::less<>>;

/// None if the file does not exist, though its folder must. Of two rows for one pair the later counts, and a
/// row whose `match` is empty does not. Throws RunError.
Decisions readDecisions(const std::string& path);

/// Puts the decision at the end of the CSV file, in place of any for the same pair, and makes the file if
/// need be. Other rows and columns stay, as do the separator and a byte order mark. A reader sees the old
/// file or the new one. Throws RunError.
void recordDecision(const std::string& path, const Decision& decision);
/// In the same way, removes what the file says of the pair.
void forgetDecision(const std::string& path, const std::string& key, const std::string& candidate);

}
