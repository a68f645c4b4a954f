#include "expressions/terms/scope.h"
#include "runtime/diagnostics/errors.h"

#include <thread>
#include <unordered_map>
#include <utility>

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

/// Text made from a cell keeps its column's spelling, since 3.000 may be three thousand. What the call may
/// have changed is left open: the mark where it adds one, and the order where it puts pieces of dates
/// together.
ColumnType resultType(const Overload& overload, const Terms& arguments) {
    ColumnType type{overload.result};
    Spelling& spelling = type.spelling;
    // The parts of a split text, and one of those.
    if (type.type == Type::Json && overload.seeksSecond)
        spelling = arguments.front()->type().spelling;
    bool hasSource = false;
    bool addsMark = false;
    bool reorders = false;
    for (size_t i = 0; type.type == Type::Text && i < arguments.size(); ++i) {
        const ColumnType& own = arguments[i]->type();
        if (own.type != Type::Text || (i == 1 && (overload.seeksSecond || overload.parameterFor(i).prepare)))
            continue;
        type.sample.looksOrdered |= own.sample.looksOrdered;
        if (const ColumnPtr constant = arguments[i]->constant()) {
            addsMark |= constant->texts()[0].find_first_of(".,") != std::string_view::npos;
            reorders |= constant->texts()[0].find('\\') != std::string_view::npos;
            continue;
        }
        if (!std::exchange(hasSource, true))
            spelling = own.spelling;
        addsMark |= own.spelling.decimalMark != spelling.decimalMark;
        spelling.grouped |= own.spelling.grouped;
        reorders |= i > 0 && own.spelling.dateOrder != DateOrder::Unknown;
    }
    if (addsMark && spelling.grouped)
        spelling.decimalMark = 0;
    if (reorders) {
        spelling.dateOrder = DateOrder::Unknown;
        spelling.dateFormat.clear();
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
        const auto inputs = std::make_shared<std::vector<Input>>(arguments_.size());
        std::vector<Input>& varying = *inputs;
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
        Call call(arguments, inputs, *result, errors, memoOfThread());
        overload_.run(overload_.body.get(), call);
        return result;
    }

private:
    std::shared_ptr<void>& memoOfThread() const {
        const std::lock_guard lock(memosMutex_);
        return memos_[std::this_thread::get_id()];
    }

    Overload overload_;
    Terms arguments_;
    /// Without a column where the argument varies.
    std::vector<Input> constants_;
    mutable std::mutex memosMutex_;
    mutable std::unordered_map<std::thread::id, std::shared_ptr<void>> memos_;
};

}

TermPtr callTerm(const Overload& overload, const Terms& arguments) {
    return folded(std::make_shared<CallTerm>(overload, arguments), arguments);
}

}
