#include "expressions/aggregates/joined_text.h"

#include "expressions/functions/text_limit.h"
#include "runtime/columns/convert.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// A state is a list of fragments, each the joined text of a group's rows in one batch. They are put in
/// order only for the result.
struct JoinedTextRule {
    struct FragmentHead {
        uint64_t position;
        uint32_t size;
        /// Of the separator that it begins with, which the first of all fragments leaves out.
        uint32_t separatorSize;
    };

    struct State {
        std::string fragments;
        size_t lastFragment = 0;
        /// Without the separators that begin fragments.
        size_t leastSize = 0;
        size_t texts = 0;

        bool isTooLong() const { return texts > 1 && leastSize > maxGrownTextSize; }
    };

    /// The texts are JSON values, and the result is their array.
    bool makesArray = false;

    size_t add(State& state, const AggregateRow& row) const {
        const size_t before = state.fragments.capacity();
        const std::string_view separator = makesArray      ? ","
                                           : row.isNull(1) ? std::string_view()
                                                           : row.value<std::string_view>(1);
        const auto text = row.value<std::string_view>();
        FragmentHead head{};
        state.fragments.copy(reinterpret_cast<char*>(&head), sizeof head, state.lastFragment);
        const bool continues = state.texts++ > 0 && head.position >= row.positions.first;
        state.leastSize += text.size() + (continues ? separator.size() : 0);
        if (state.isTooLong())
            return 0;
        if (!continues) {
            head = {row.position(), 0, static_cast<uint32_t>(separator.size())};
            state.lastFragment = state.fragments.size();
            appendBytes(state.fragments, head);
        }
        head.size += separator.size() + text.size();
        state.fragments.append(separator).append(text);
        std::memcpy(state.fragments.data() + state.lastFragment, &head, sizeof head);
        return state.fragments.capacity() - before;
    }

    static size_t merge(State& state, const State& other) {
        const size_t before = state.fragments.capacity();
        state.leastSize += other.leastSize;
        state.texts += other.texts;
        if (!state.isTooLong())
            state.fragments += other.fragments;
        return state.fragments.capacity() - before;
    }

    static void save(const State& state, std::string& bytes) {
        appendBytes(bytes, state.leastSize);
        appendBytes(bytes, state.texts);
        bytes += state.fragments;
    }

    static size_t load(State& state, std::string_view bytes) {
        state.leastSize = takeBytes<size_t>(bytes);
        state.texts = takeBytes<size_t>(bytes);
        return state.fragments.assign(bytes).size();
    }

    std::string result(const State& state, Column& column, size_t row) const {
        if (state.texts == 0) {
            column.setNull(row);
            return {};
        }
        std::vector<std::pair<FragmentHead, const char*>> fragments;
        size_t size = 0;
        for (std::string_view rest = state.fragments; !rest.empty();) {
            const auto head = takeBytes<FragmentHead>(rest);
            fragments.emplace_back(head, rest.data());
            rest.remove_prefix(head.size);
            size += head.size;
        }
        std::ranges::sort(fragments, {}, [](const auto& fragment) { return fragment.first.position; });
        const size_t leftOut = fragments.empty() ? 0 : fragments.front().first.separatorSize;
        if (state.isTooLong() || (state.texts > 1 && size - leftOut > maxGrownTextSize))
            return fmt::format("the joined text would be longer than {} MB. Make the groups smaller.",
                               maxGrownTextSize >> 20);
        char* const start = column.startText(size + 1);
        char* out = start;
        for (const auto& [head, text] : fragments)
            out = std::copy_n(text, head.size, out);
        if (makesArray) {
            *start = '[';
            *out++ = ']';
        }
        column.texts()[row] = column.finishText(out).substr(makesArray ? 0 : leftOut);
        return {};
    }
};

}

Aggregator textJoiner(const ColumnType& argument) {
    // So that its parts, once it is split again, are read as they were.
    ColumnType joined{.spelling = argument.spelling};
    joined.spelling.textCells = TextCells::None;
    Aggregator aggregator = aggregatorOf(JoinedTextRule(), {Type::Text, Type::Text}, joined);
    aggregator.lastDefault = ", ";
    aggregator.keepsRows = true;
    return aggregator;
}

Aggregator arrayMaker() {
    Aggregator aggregator = aggregatorOf(JoinedTextRule{true}, {std::nullopt}, {Type::Json});
    aggregator.keepsRows = true;
    aggregator.prepare = [](const ColumnPtr& cells) {
        std::shared_ptr<Column> values = relabel(*asJson(cells), {Type::Json});
        const std::string_view null = values->keepText("null");
        for (size_t row = 0; row < values->size(); ++row) {
            if (std::exchange(values->nulls()[row], false))
                values->texts()[row] = null;
        }
        return values;
    };
    return aggregator;
}

}
