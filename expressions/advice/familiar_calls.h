#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace rowflow {

/// A call of Excel, T-SQL, Alteryx, Power Query or pandas, and how it is written here.
struct FamiliarCall {
    enum Kind : uint8_t {
        Scalar,
        /// Its name is that of a built-in function, which takes another count of arguments.
        OtherCount,
        Aggregate,
        Window,
    };

    /// With spaces between them. One that starts with a dot is a method, whose object is the first argument.
    std::string_view names;
    /// Words in small letters stand for arguments, and a word that comes twice for equal ones. Anything else
    /// is a constant that the argument must be. "…" repeats those before it that the replacement has in
    /// braces.
    std::string_view parameters;
    /// Empty where no expression does it. A parameter inside single quotes is a unit of time.
    /// "= criterion" becomes the test that a criterion of Excel, such as ">5", stands for.
    std::string_view replacement;
    std::string_view note = {};
    Kind kind = Scalar;
};

/// Of those with one name, the first that fits counts, and the last is the most general.
std::span<const FamiliarCall> familiarCalls();

/// What stands here for a word such as None, an operator such as ==, or a unit such as mm.
struct FamiliarWord {
    std::string_view written;
    std::string_view replacement;
    std::string_view note = {};
};

/// Ignore letter case, and give null for any other word.
const FamiliarWord* familiarValue(std::string_view word);
const FamiliarWord* familiarOperator(std::string_view word);
const FamiliarWord* familiarUnit(std::string_view word);

}
