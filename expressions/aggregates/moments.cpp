#include "expressions/aggregates/moments.h"

#include "expressions/aggregates/decimal_sum.h"
#include "expressions/aggregates/exact_sum.h"
#include "expressions/functions/decimal_powers.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace rowflow {
namespace {

struct DecimalVarianceRule {
    struct State {
        DecimalSum sum;
        DecimalSum squares;
    };

    bool ofSample;
    bool takesRoot;

    static size_t add(State& state, const AggregateRow& row) {
        return state.sum.add(row.value<Decimal>()) + state.squares.addSquare(row.value<Decimal>());
    }
    static size_t merge(State& state, const State& other) {
        return state.sum.merge(other.sum) + state.squares.merge(other.squares);
    }

    static void save(const State& state, std::string& bytes) {
        std::string sum;
        state.sum.save(sum);
        appendBytes(bytes, sum.size());
        state.squares.save(bytes += sum);
    }
    static size_t load(State& state, std::string_view bytes) {
        const auto size = takeBytes<size_t>(bytes);
        return state.sum.load(bytes.substr(0, size)) + state.squares.load(bytes.substr(size));
    }

    std::string result(const State& state, Column& column, size_t row) const {
        const Int128 count = state.sum.count();
        if (count < (ofSample ? 2 : 1)) {
            column.setNull(row);
            return {};
        }
        std::optional<Decimal> value = state.sum.spread(state.squares);
        if (Decimal variance{};
            value && decimals::divide(*value, {count * (count - (ofSample ? 1 : 0)), 0}, variance))
            value = takesRoot ? decimals::squareRoot(variance) : variance;
        else
            value.reset();
        column.values<Decimal>()[row] = withoutTrailingZeros(value.value_or(Decimal{}));
        return value ? "" : "the squares need more than 38 digits. Cast the values to float.";
    }
};

/// The sums of one or two variables, and then those of their products.
template <size_t Sums>
struct FloatMoments {
    struct State {
        std::array<ExactSum, Sums> sums;
        int64_t count = 0;
    };
    static constexpr size_t usualParts = 48 * Sums;
    static constexpr const char* tooLarge =
        "the squares are too large for a float. Scale the values down first.";

    static size_t merge(State& state, const State& other) {
        for (size_t index = 0; index < Sums; ++index)
            state.sums[index].merge(other.sums[index].terms());
        state.count += other.count;
        return state.count == other.count ? usualParts : 0;
    }

    static void save(const State& state, std::string& bytes) {
        appendBytes(bytes, state.count);
        for (const ExactSum& sum : state.sums) {
            const std::vector<double> terms = sum.terms();
            appendBytes(bytes, terms.size());
            for (const double term : terms)
                appendBytes(bytes, term);
        }
    }

    static size_t load(State& state, std::string_view bytes) {
        state.count = takeBytes<int64_t>(bytes);
        for (ExactSum& sum : state.sums) {
            std::vector<double> terms(takeBytes<size_t>(bytes));
            std::ranges::generate(terms, [&] { return takeBytes<double>(bytes); });
            sum.merge(terms);
        }
        return usualParts;
    }

    /// The count times the sum of the products, less the product of the sums. NaN if a value is not finite,
    /// and absent if the result is not.
    static std::optional<double> spread(const State& state, size_t first, size_t second, size_t products) {
        if (!state.sums[first].isFinite() || !state.sums[second].isFinite())
            return std::nan("");
        ExactSum count;
        count.add(static_cast<double>(state.count));
        ExactSum difference;
        difference.addProduct(count, state.sums[products], 1);
        difference.addProduct(state.sums[first], state.sums[second], -1);
        return difference.isFinite() ? difference.value() : std::nullopt;
    }
};

struct FloatVarianceRule : FloatMoments<2> {
    bool ofSample;
    bool takesRoot;

    static size_t add(State& state, const AggregateRow& row) {
        state.sums[0].add(row.value<double>());
        state.sums[1].addProduct(row.value<double>(), row.value<double>());
        return state.count++ == 0 ? usualParts : 0;
    }

    std::string result(const State& state, Column& column, size_t row) const {
        const auto count = static_cast<double>(state.count);
        if (count < (ofSample ? 2 : 1)) {
            column.setNull(row);
            return {};
        }
        const std::optional<double> all = spread(state, 0, 0, 1);
        const double variance = std::max(all.value_or(0), 0.0) / (count * (count - (ofSample ? 1 : 0)));
        column.values<double>()[row] = takesRoot ? std::sqrt(variance) : variance;
        return all ? "" : tooLarge;
    }
};

struct CorrelationRule : FloatMoments<5> {
    enum Sum : uint8_t { X, Y, XX, YY, XY };

    static size_t add(State& state, const AggregateRow& row) {
        if (row.isNull(1))
            return 0;
        const double x = row.value<double>();
        const double y = row.value<double>(1);
        state.sums[X].add(x);
        state.sums[Y].add(y);
        state.sums[XX].addProduct(x, x);
        state.sums[YY].addProduct(y, y);
        state.sums[XY].addProduct(x, y);
        return state.count++ == 0 ? usualParts : 0;
    }

    static std::string result(const State& state, Column& column, size_t row) {
        const std::optional<double> ofX = spread(state, X, X, XX);
        const std::optional<double> ofY = spread(state, Y, Y, YY);
        const std::optional<double> ofBoth = spread(state, X, Y, XY);
        if (!ofX || !ofY || !ofBoth)
            return tooLarge;
        if (*ofX <= 0 || *ofY <= 0)
            column.setNull(row);
        else
            column.values<double>()[row] =
                static_cast<double>(*ofBoth / std::sqrt(static_cast<long double>(*ofX) * *ofY));
        return {};
    }
};

}

Aggregator varianceFinder(const ColumnType& argument, bool ofSample, bool takesRoot) {
    return argument.type == Type::Float
               ? aggregatorOf(FloatVarianceRule{{}, ofSample, takesRoot}, {Type::Float}, {Type::Float})
               : aggregatorOf(DecimalVarianceRule{ofSample, takesRoot}, {Type::Decimal}, {Type::Decimal});
}

Aggregator correlationFinder() {
    return aggregatorOf(CorrelationRule(), {Type::Float, Type::Float}, {Type::Float});
}

}
