#pragma once

#include "analysis/results/shown_numbers.h"
#include "runtime/columns/column.h"
#include "runtime/columns/schema.h"

#include <QPainter>

namespace rowflow {

inline constexpr int cellPadding = 8;

QFont smallFont();
QFont boldFont();

/// As a text file would show it. Absent for NULL.
std::optional<QString> cellText(const Column& cells, size_t row);

/// Draws a value so that NULL, empty text and characters that cannot be seen stand out.
void paintCell(QPainter& painter, const QRect& rect, const std::optional<QString>& cell, bool atRight);

/// The cells one below the other from `first` on, numbers with their decimal marks in line.
void paintColumn(QPainter& painter, QRect first, const Field& column, const Column& cells);

/// What those cells need.
int widthOfCells(const QFontMetrics& metrics, const Field& column, const Column& cells);

}
