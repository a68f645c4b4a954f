#pragma once

#include <QBitArray>
#include <QString>

#include <array>

namespace rowflow {

/// For each of the two texts, the characters that the other lacks. Case, punctuation and the order of the
/// words do not count. A word is marked whole unless the other text has one that is nearly the same.
std::array<QBitArray, 2> differingCharacters(const QString& first, const QString& second);

}
