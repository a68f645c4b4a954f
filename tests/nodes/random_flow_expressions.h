#pragma once

#include "tests/nodes/random_flow_dice.h"
#include "tests/nodes/random_flow_model.h"

#include <optional>

namespace rowflow::test::random_flow {

/// An expression as a flow has it, and as the model does.
struct Term {
    std::string text;
    std::string sql;
    Kind kind = Kind::Carried;
    /// SQL that is 1 for a row on which it fails, and otherwise 0.
    std::string fails = "0";
    bool isConstant = false;
};

/// The SQL for either of two failures.
std::string either(const std::string& first, const std::string& second);
/// The term where its value is needed, so that a stray cell fails.
Term byValue(const Term& term);
/// The SQL that is equal for cells that are one key.
std::string keySql(const Term& term);

/// Makes random expressions over some columns.
class Terms {
public:
    Terms(Fields fields, Dice& dice) : fields_(std::move(fields)), dice_(dice) {}

    /// A constant where there is no column of the kind.
    Term column(Kind kind);
    Term value(Kind kind, int depth = 1);
    /// Mostly a column.
    Term key(Kind kind);
    Term condition(int depth);
    /// Tests of the first columns, the last ones and any others, joined by AND.
    Term conjunction();
    /// As `orderBy` takes it. Nothing if only constants were drawn, which it refuses.
    std::optional<Term> ordering();
    Kind anyKind();

private:
    Term constant(Kind kind);
    Term number(int depth);
    Term text(int depth);
    Term test();

    Fields fields_;
    Dice& dice_;
};

}
