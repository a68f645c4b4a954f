#include "expressions/terms/scope.h"
#include "runtime/errors.h"

#include <unordered_map>

namespace rowflow {
namespace {

/// An argument's cells, and for a prepared parameter the object made from each.
struct Input {
    ColumnPtr column;
    std::vector<const void*> prepared;
    std::vector<std::shared_ptr<const void>> owners;
};

/// Makes one object for each distinct text. A row whose text is refused fails, and is skipped.
void prepareRows(Input& input, const Parameter& parameter, bool* skipped, RowErrors& errors) {
    struct Outcome {
        const void* object = nullptr;
        std::string problem;
    };
    std::unordered_map<std::string_view, Outcome> outcomes;
    input.prepared.resize(input.column->size());
    for (size_t row = 0; row < input.column->size(); ++row) {
        if (input.column->isNull(row))
            continue;
        const auto [entry, isNew] = outcomes.try_emplace(input.column->texts()[row]);
        Outcome& outcome = entry->second;
        try {
            if (isNew)
                outcome.object = input.owners.emplace_back(parameter.prepare(entry->first)).get();
        } catch (const Error& error) {
            outcome.problem = error.what();
        }
        input.prepared[row] = outcome.object;
        if (!outcome.object) {
            skipped[row] = true;
            errors.add(row, outcome.problem);
        }
    }
}

void skipNulls(const Column& column, Column& result) {
    if (!column.hasNulls())
        return;
    bool* skipped = result.nulls();
    const bool* nulls = column.nulls();
    const size_t rows = result.size();
    if (column.size() < rows) {
        std::fill_n(skipped, rows, true);
        return;
    }
    for (size_t row = 0; row < rows; ++row)
        skipped[row] |= nulls[row];
}

/// Text made from a column of local numbers must not then be read as standard: 1.234 may be a thousand.
/// Trimming keeps the column's spelling; anything else may have changed the mark, and leaves it open.
ColumnType resultType(const Overload& overload, const Terms& arguments) {
    ColumnType type{overload.result};
    for (const TermPtr& argument : arguments) {
        const Spelling& spelling = argument->type().spelling;
        if (type.type == Type::Text && spelling.decimalMark != '.')
            type.spelling = overload.keepsSpelling ? spelling : Spelling{0, true};
    }
    return type;
}

class CallTerm : public Term {
public:
    CallTerm(const Overload& overload, const Terms& arguments)
        : Term(resultType(overload, arguments)), overload_(overload), arguments_(arguments),
          constants_(arguments.size()) {
        for (size_t i = 0; i < arguments.size(); ++i) {
            Input& input = constants_[i];
            input.column = arguments[i]->constant();
            const auto prepare = overload.parameterFor(i).prepare;
            if (prepare && input.column && !input.column->isNull(0))
                input.prepared = {input.owners.emplace_back(prepare(input.column->texts()[0])).get()};
        }
    }

    ColumnPtr evaluate(Scope& scope, RowErrors& errors) const override {
        auto result = makeColumn(type(), scope.size());
        std::vector<Input> varying(arguments_.size());
        std::vector<Argument> arguments;
        arguments.reserve(arguments_.size());
        for (size_t i = 0; i < arguments_.size(); ++i) {
            const Parameter& parameter = overload_.parameterFor(i);
            const bool isConstant = constants_[i].column != nullptr;
            if (!isConstant) {
                varying[i].column = arguments_[i]->evaluate(scope, errors);
                if (parameter.prepare)
                    prepareRows(varying[i], parameter, result->nulls(), errors);
            }
            const Input& input = isConstant ? constants_[i] : varying[i];
            if (!parameter.takesNull)
                skipNulls(*input.column, *result);
            if (isStoredAsView(type().type))
                result->holdTextOf(*input.column);
            const void* values = parameter.prepare ? input.prepared.data() : input.column->values<void>();
            arguments.push_back({values, input.column->nulls(), isConstant ? 0 : ~size_t{0}});
        }
        Call call(arguments, *result, errors);
        overload_.run(overload_.body.get(), call);
        return result;
    }

private:
    Overload overload_;
    Terms arguments_;
    /// Without a column where the argument varies.
    std::vector<Input> constants_;
};

}

TermPtr callTerm(const Overload& overload, const Terms& arguments) {
    return folded(std::make_shared<CallTerm>(overload, arguments), arguments);
}

}
