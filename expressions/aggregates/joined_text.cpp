#include "expressions/aggregates/joined_text.h"

#include "expressions/functions/text_limit.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/prefetch.h"
#include "runtime/columns/row_codec.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// The joined text of some rows of one batch. It is kept as the step from the position of the fragment
/// before, seven bits to a byte, and a packed text, since a group may have only one short text in each batch.
struct Fragment {
    uint64_t position;
    std::string_view text;
};

void appendFragmentHead(std::string& bytes, uint64_t step, size_t size) {
    for (; step >= 0x80; step >>= 7)
        bytes += static_cast<char>(step | 0x80);
    bytes += static_cast<char>(step);
    bytes += static_cast<char>(size < packed::plainNull ? size : packed::longText);
    if (size >= packed::plainNull)
        appendBytes(bytes, static_cast<uint32_t>(size));
}

/// Those of each worker ascend, so they need only be merged.
std::vector<Fragment> fragmentsInOrder(std::string_view bytes) {
    std::vector<Fragment> fragments;
    std::vector<ptrdiff_t> runs;
    uint64_t position = 0;
    for (const char* cursor = bytes.data(); cursor < bytes.data() + bytes.size();) {
        for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
            byte = static_cast<uint8_t>(*cursor++);
            position += uint64_t{byte & 0x7F} << shift;
        }
        const std::string_view text = packed::readText(cursor);
        if (text.empty())
            continue;
        if (fragments.empty() || position < fragments.back().position)
            runs.push_back(std::ssize(fragments));
        fragments.push_back({position, text});
    }
    const auto start = [&](size_t run) {
        return run < runs.size() ? fragments.begin() + runs[run] : fragments.end();
    };
    for (size_t width = 1; width < runs.size(); width *= 2) {
        for (size_t run = 0; run + width < runs.size(); run += 2 * width)
            std::inplace_merge(start(run), start(run + width), start(run + 2 * width),
                               [](const Fragment& a, const Fragment& b) { return a.position < b.position; });
    }
    return fragments;
}

/// A state is a list of fragments, which are put in order only for the result.
struct JoinedTextRule {
    struct Totals {
        size_t texts = 0;
        /// With a separator before each text.
        size_t size = 0;
        uint64_t firstPosition = UINT64_MAX;
        size_t firstSeparatorSize = 0;
        /// Of the last fragment.
        uint64_t lastPosition = 0;
        size_t lastSize = packed::plainNull;

        bool isTooLong() const { return texts > 1 && size - firstSeparatorSize > maxGrownTextSize; }
    };

    struct State : Totals {
        std::string fragments;

        [[gnu::always_inline]] void prefetch() const { prefetchAt(fragments.data(), fragments.size()); }
    };

    /// The texts are JSON values, and the result is their array.
    bool makesArray = false;

    size_t add(State& state, const AggregateRow& row) const {
        const size_t before = state.fragments.capacity();
        const std::string_view separator = makesArray      ? ","
                                           : row.isNull(1) ? std::string_view()
                                                           : row.value<std::string_view>(1);
        const auto text = row.value<std::string_view>();
        const size_t size = separator.size() + text.size();
        const uint64_t position = row.position();
        if (state.texts++ == 0) {
            state.firstPosition = position;
            state.firstSeparatorSize = separator.size();
        }
        state.size += size;
        if (state.isTooLong())
            return 0;
        if (state.lastPosition >= row.positions.first && state.lastSize + size < packed::plainNull) {
            state.fragments[state.fragments.size() - state.lastSize - 1] =
                static_cast<char>(state.lastSize + size);
            state.lastSize += size;
        } else {
            appendFragmentHead(state.fragments, position - std::exchange(state.lastPosition, position), size);
            state.lastSize = size;
        }
        state.fragments.append(separator).append(text);
        return state.fragments.capacity() - before;
    }

    static size_t merge(State& state, const State& other) {
        const size_t before = state.fragments.capacity();
        state.size += other.size;
        state.texts += other.texts;
        if (other.firstPosition < state.firstPosition) {
            state.firstPosition = other.firstPosition;
            state.firstSeparatorSize = other.firstSeparatorSize;
        }
        if (state.isTooLong())
            return 0;
        // The steps of the other start from zero.
        appendFragmentHead(state.fragments, -std::exchange(state.lastPosition, other.lastPosition), 0);
        state.lastSize = packed::plainNull;
        state.fragments += other.fragments;
        return state.fragments.capacity() - before;
    }

    static void save(const State& state, std::string& bytes) {
        appendBytes<Totals>(bytes, state);
        bytes += state.fragments;
    }

    static size_t load(State& state, std::string_view bytes) {
        static_cast<Totals&>(state) = takeBytes<Totals>(bytes);
        return state.fragments.assign(bytes).size();
    }

    std::string result(const State& state, Column& column, size_t row) const {
        if (state.texts == 0) {
            column.setNull(row);
            return {};
        }
        if (state.isTooLong())
            return fmt::format("the joined text would be longer than {} MB. Make the groups smaller.",
                               maxGrownTextSize >> 20);
        char* const start = column.startText(state.size + 1);
        char* out = start;
        for (const Fragment& fragment : fragmentsInOrder(state.fragments))
            out = packed::copyText(out, fragment.text);
        if (makesArray) {
            *start = '[';
            *out++ = ']';
        }
        column.texts()[row] = column.finishText(out).substr(makesArray ? 0 : state.firstSeparatorSize);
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
