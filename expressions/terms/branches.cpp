#include "expressions/terms/branches.h"

#include "expressions/terms/scope.h"

namespace rowflow {
namespace {

/// Takes out of `open` the rows whose position in it satisfies `isChosen`, and returns them.
template <class Predicate>
RowList takeOut(RowList& open, Predicate isChosen) {
    RowList chosen(open.size());
    size_t chosenCount = 0;
    size_t openCount = 0;
    // Both lists are written each time, since a branch here could not be predicted.
    for (size_t i = 0, size = open.size(); i < size; ++i) {
        const bool leaves = isChosen(i);
        chosen[chosenCount] = open[openCount] = open[i];
        chosenCount += leaves;
        openCount += !leaves;
    }
    chosen.resize(chosenCount);
    open.resize(openCount);
    return chosen;
}

class BranchingTerm : public Term {
public:
    explicit BranchingTerm(const Terms& parts) : Term(parts.back()->type()), parts_(parts) {}

protected:
    const Terms& parts() const { return parts_; }

private:
    Terms parts_;
};

class CaseTerm : public BranchingTerm {
public:
    using BranchingTerm::BranchingTerm;

    ColumnPtr evaluate(Scope& scope, RowErrors& errors) const override {
        auto result = makeColumn(type(), scope.size());
        const auto fill = [&](const Term& branch, const RowList& rows) {
            if (!rows.empty())
                scatter(*result, *scope.evaluateFor(branch, rows, errors), rows);
        };
        RowList open = allRows(scope.size());
        for (size_t i = 0; i + 1 < parts().size() && !open.empty(); i += 2) {
            const ColumnPtr condition = scope.evaluateFor(*parts()[i], open, errors);
            const bool* holds = condition->values<bool>();
            const bool* nulls = condition->nulls();
            fill(*parts()[i + 1], takeOut(open, [&](size_t at) { return holds[at] > nulls[at]; }));
        }
        fill(*parts().back(), open);
        return result;
    }
};

class CoalesceTerm : public BranchingTerm {
public:
    using BranchingTerm::BranchingTerm;

    ColumnPtr evaluate(Scope& scope, RowErrors& errors) const override {
        ColumnPtr latest = parts().front()->evaluate(scope, errors);
        if (!latest->hasNulls())
            return latest;
        auto result = relabel(*latest, type());
        RowList open = allRows(scope.size());
        for (size_t i = 1; i < parts().size() && latest->hasNulls(); ++i) {
            takeOut(open, [nulls = latest->nulls()](size_t at) { return !nulls[at]; });
            latest = scope.evaluateFor(*parts()[i], open, errors);
            scatter(*result, *latest, open);
        }
        return result;
    }
};

class LogicTerm : public BranchingTerm {
public:
    LogicTerm(bool decisive, const Terms& operands) : BranchingTerm(operands), decisive_(decisive) {}

    ColumnPtr evaluate(Scope& scope, RowErrors& errors) const override {
        auto result = makeColumn(type(), scope.size());
        bool* values = result->values<bool>();
        bool* unknown = result->nulls();
        std::fill_n(values, scope.size(), decisive_);
        RowList open = allRows(scope.size());
        RowErrors pending;
        for (size_t i = 0; i < parts().size() && !open.empty(); ++i) {
            RowErrors own = errors.alike();
            const ColumnPtr operand = scope.evaluateFor(*parts()[i], open, own);
            pending.addWithContext(own, {});
            const bool* truths = operand->values<bool>();
            const bool* nulls = operand->nulls();
            const RowList decided = takeOut(open, [&, decisive = decisive_](size_t at) {
                const bool isUnknown = nulls[at] | own.has(open[at]);
                unknown[open[at]] |= isUnknown;
                return (truths[at] == decisive) > isUnknown;
            });
            for (const uint32_t row : decided)
                unknown[row] = false;
        }
        for (const uint32_t row : open)
            values[row] = !decisive_ && !unknown[row];
        for (RowError& error : pending.inRowOrder()) {
            if (unknown[error.row])
                errors.add(error.row, std::move(error.message), error.code);
        }
        return result;
    }

private:
    bool decisive_;
};

class TryTerm : public BranchingTerm {
public:
    using BranchingTerm::BranchingTerm;

    ColumnPtr evaluate(Scope& scope, RowErrors&) const override {
        RowErrors caught = RowErrors::withoutMessages();
        const ColumnPtr column = parts().front()->evaluate(scope, caught);
        return withNullsFor(column, caught);
    }
};

}

TermPtr caseTerm(const Terms& parts) {
    return folded(std::make_shared<CaseTerm>(parts), parts);
}

TermPtr coalesceTerm(const Terms& values) {
    return folded(std::make_shared<CoalesceTerm>(values), values);
}

TermPtr logicTerm(bool decisive, const Terms& operands) {
    return folded(std::make_shared<LogicTerm>(decisive, operands), operands);
}

TermPtr tryTerm(const TermPtr& input) {
    return folded(std::make_shared<TryTerm>(Terms{input}), {input});
}

}
