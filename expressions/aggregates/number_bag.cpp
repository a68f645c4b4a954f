#include "expressions/aggregates/number_bag.h"

#include "runtime/columns/sort_keys.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

std::optional<int64_t> shifted(Int128 units, int32_t digits) {
    int64_t product = 0;
    if (digits < 0 || digits > Decimal::maxDigits ||
        __builtin_mul_overflow(units, powersOfTen[digits], &product))
        return std::nullopt;
    return product;
}

Decimal numberIn(std::string_view cells) {
    const auto units = takeBytes<Int128>(cells);
    return {units, takeBytes<int32_t>(cells)};
}

}

/// False, and nothing is changed, if a number would no longer fit.
bool NumberBag::raiseScale(int32_t scale) {
    if (!std::ranges::all_of(units_,
                             [&](int64_t units) { return shifted(units, scale - scale_).has_value(); }))
        return false;
    for (int64_t& units : units_)
        units *= static_cast<int64_t>(powersOfTen[scale - scale_]);
    scale_ = scale;
    return true;
}

size_t NumberBag::addSlowly(const Decimal& number, BagFile& file) {
    constexpr size_t firstRoom = 4;
    size_t taken = 0;
    // Either way the scale rises, so this happens only a few times.
    if (number.scale > scale_ && !raiseScale(number.scale)) {
        taken += moveToOthers(file);
        scale_ = number.scale;
    }
    const std::optional<int64_t> units = shifted(number.units, scale_ - number.scale);
    if (!units)
        return taken + addToOthers({&number, 1}, file);
    if (units_.size() * sizeof(int64_t) > file.mostBytesOfBag)
        taken += moveToOthers(file);
    const size_t before = units_.capacity();
    if (units_.size() == before)
        units_.reserve(std::max(firstRoom, before * 2));
    units_.push_back(*units);
    return taken + (units_.capacity() - before) * sizeof(int64_t);
}

size_t NumberBag::addToOthers(std::span<const Decimal> numbers, BagFile& file) {
    size_t taken = others_ ? 0 : sizeof(RecordBag);
    if (!others_)
        others_ = std::make_unique<RecordBag>();
    const auto column = makeColumn({Type::Decimal}, numbers.size());
    std::ranges::copy(numbers, column->values<Decimal>());
    const ColumnPtr ranks = sortKeys(std::array{SortTerm{column}}, numbers.size());
    std::string cells;
    for (size_t row = 0; row < numbers.size(); ++row) {
        cells.clear();
        appendBytes(cells, numbers[row].units);
        appendBytes(cells, numbers[row].scale);
        taken += others_->add({ranks->texts()[row], 0, cells}, file);
    }
    return taken;
}

size_t NumberBag::moveToOthers(BagFile& file) {
    constexpr size_t together = 1024;
    size_t taken = 0;
    std::vector<Decimal> numbers;
    for (size_t index = 0; index < units_.size(); ++index) {
        numbers.push_back({units_[index], scale_});
        if (numbers.size() == together || index + 1 == units_.size())
            taken += addToOthers(std::exchange(numbers, {}), file);
    }
    units_.clear();
    return taken;
}

size_t NumberBag::merge(const NumberBag& other, BagFile& file) {
    size_t taken = 0;
    if (const size_t size = units_.size() + other.units_.size();
        size > units_.capacity() && size * sizeof(int64_t) <= file.mostBytesOfBag) {
        const size_t before = units_.capacity();
        units_.reserve(std::max(size, before + before / 2));
        taken = (units_.capacity() - before) * sizeof(int64_t);
    }
    for (const int64_t units : other.units_)
        taken += add({units, other.scale_}, file);
    if (other.others_) {
        taken += addToOthers({}, file);
        taken += others_->merge(*other.others_, file);
    }
    return taken;
}

std::pair<Decimal, Decimal> NumberBag::neighboursAt(uint64_t index, BagFile& file) {
    if (!others_) {
        const auto at = units_.begin() + static_cast<ptrdiff_t>(index);
        std::nth_element(units_.begin(), at, units_.end());
        return {{*at, scale_},
                {at + 1 == units_.end() ? *at : *std::min_element(at + 1, units_.end()), scale_}};
    }
    moveToOthers(file);
    std::pair<Decimal, Decimal> found{};
    uint64_t passed = 0;
    others_->forEachInOrder(file, [&](const RecordBag::Record& record) {
        if (passed >= index)
            found.second = numberIn(record.cells);
        if (passed == index)
            found.first = found.second;
        return passed++ <= index;
    });
    return found;
}

void NumberBag::save(std::string& bytes) const {
    appendBytes(bytes, scale_);
    appendBytes(bytes, units_.size());
    bytes.append(reinterpret_cast<const char*>(units_.data()), units_.size() * sizeof(int64_t));
    if (others_)
        others_->save(bytes);
}

size_t NumberBag::load(std::string_view bytes) {
    scale_ = takeBytes<int32_t>(bytes);
    units_.resize(takeBytes<size_t>(bytes));
    for (int64_t& units : units_)
        units = takeBytes<int64_t>(bytes);
    if (!bytes.empty())
        others_ = std::make_unique<RecordBag>();
    return units_.size() * sizeof(int64_t) + (others_ ? sizeof(RecordBag) + others_->load(bytes) : 0);
}

}
