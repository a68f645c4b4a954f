#pragma once

#include <string>
#include <vector>

namespace rowflow {

/// What `flowrun functions`, the reference page and the editor's completion show of a function.
struct FunctionHelp {
    std::string name;
    std::string family;
    std::string signature;
    std::string summary;
    std::string example;
    std::string exampleResult;
};

class FunctionRegistry {
public:
    /// In order of family and registration, with the forms that the parser knows itself, such as CAST.
    std::vector<FunctionHelp> help() const { return {}; }
};

}
