#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace rowflow {

/// A cell's number. Its column's decimal mark is not known yet, so it is read with a point and with a comma.
struct CellNumber {
    struct Reading {
        long double value = 0;
        /// What its last digit is worth.
        long double step = 1;
    };

    /// None where the cell is no number.
    static std::optional<CellNumber> of(std::string_view cell, size_t column);

    size_t column;
    std::array<std::optional<Reading>, 2> readings;
};

/// How the numbers of a row compare with the sums of some other rows. Zeros that match count as neither.
struct SumMatch {
    size_t rows = 0;
    size_t matched = 0;
    size_t missed = 0;
    /// Of the numbers that match, without the zeros at their ends. The more, the less likely is chance.
    unsigned digits = 0;
    /// Each number is about as large as its column's sum, or larger.
    bool isOutsized = false;
};

/// The sums of each column over the rows so far.
class ColumnSums {
public:
    enum class Comparison : uint8_t {
        Exact,
        /// The rows may have been rounded after they were added up.
        Rounded,
        Mean,
    };

    explicit ColumnSums(size_t columns) : sums_(columns) {}

    size_t rows() const { return rows_; }
    void add(std::span<const CellNumber> row);
    /// With the rows that were added after `earlier` was copied from this.
    SumMatch compare(std::span<const CellNumber> row, const ColumnSums& earlier, Comparison comparison) const;

private:
    std::vector<std::array<long double, 2>> sums_;
    size_t rows_ = 0;
};

}
