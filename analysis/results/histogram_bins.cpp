#include "analysis/results/histogram_bins.h"

#include "runtime/columns/convert.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <fmt/format.h>

#include <cmath>

namespace rowflow {
namespace {

constexpr int mostBins = 16;

template <class Value>
std::string spelled(const Value& value) {
    char text[maxSpelledSize];
    return {text, writeValue(text, value)};
}

std::vector<BinEdge> roundNumbers(double least, double greatest) {
    constexpr int mostDigits = 15;
    const double size = std::max(std::abs(least), std::abs(greatest));
    const double roughStep = (greatest - least) / mostBins;
    if (!(size < 1e15) || roughStep < size * 1e-14 || roughStep < 1e-14)
        return {};
    const int exponent = static_cast<int>(std::floor(std::log10(roughStep)));
    const int scale = std::clamp(-exponent, 0, mostDigits);
    const auto edgeAt = [&](Int128 units) { return withoutTrailingZeros(Decimal{units, scale}); };
    const Int128 unit = powersOfTen[std::max(exponent, 0)];
    const double inUnits = roughStep / nearestFloat(edgeAt(unit));
    const Int128 step = unit * (inUnits <= 1 ? 1 : inUnits <= 2 ? 2 : inUnits <= 5 ? 5 : 10);
    Int128 units = static_cast<Int128>(std::floor(least / nearestFloat(edgeAt(step))) + 1) * step;
    while (nearestFloat(edgeAt(units)) > least)
        units -= step;
    std::vector<BinEdge> edges;
    for (; edges.empty() || edges.back().place <= greatest; units += step)
        edges.push_back({nearestFloat(edgeAt(units)), spelled(edgeAt(units)), spelled(edgeAt(units))});
    return edges;
}

std::vector<BinEdge> roundDates(Type type, Date least, Date greatest) {
    const auto monthOf = [](Date date) {
        return static_cast<int>(civilDate(date).year()) * 12 +
               static_cast<int>(static_cast<unsigned>(civilDate(date).month())) - 1;
    };
    const int days = greatest.days - least.days + 1;
    int months = 0;
    for (const int step : {12'000, 6'000, 1'200, 600, 240, 120, 60, 24, 12, 3, 1}) {
        if (days > 7 * mostBins && (monthOf(greatest) - monthOf(least)) / step < mostBins)
            months = step;
    }
    std::vector<BinEdge> edges;
    for (int index = 0; edges.empty() || edges.back().place <= greatest.days; ++index) {
        const int month = months == 0 ? 0 : (monthOf(least) / months + index) * months;
        const std::optional<Date> date = months > 0 ? makeDate(month / 12, month % 12 + 1, 1)
                                                    : Date{least.days + index * (days > mostBins ? 7 : 1)};
        if (!date || *date > lastDate)
            return {};
        const std::string day = spelled(*date);
        edges.push_back({static_cast<double>(date->days), day,
                         fmt::format("'{}{}'", day, type == Type::Instant ? "T00:00:00Z" : "")});
    }
    return edges;
}

}

std::vector<double> placesOnAxis(const ColumnPtr& cells) {
    RowErrors strays = RowErrors::withoutMessages();
    const ColumnPtr values = convert(cells, cells->type().type, strays);
    std::vector<double> places(values->size(), NAN);
    visitStorage(values->type().storage(), [&]<class T>(std::type_identity<T>) {
        for (size_t row = 0; row < places.size(); ++row) {
            [[maybe_unused]] const T& value = values->values<T>()[row];
            if (values->isNull(row))
                continue;
            if constexpr (std::is_same_v<T, Decimal>)
                places[row] = nearestFloat(value);
            else if constexpr (std::is_arithmetic_v<T>)
                places[row] = static_cast<double>(value);
            else if constexpr (std::is_same_v<T, Date>)
                places[row] = value.days;
            else if constexpr (std::is_same_v<T, Timestamp> || std::is_same_v<T, Instant>)
                places[row] = static_cast<double>(value.micros) / microsPerDay;
        }
    });
    return places;
}

std::vector<BinEdge> binEdges(Type type, double least, double greatest) {
    const auto dayOf = [](double place) { return Date{static_cast<int32_t>(std::floor(place))}; };
    return isTime(type) ? roundDates(type, dayOf(least), dayOf(greatest)) : roundNumbers(least, greatest);
}

}
