#pragma once

// What a kernel's text may ask of the compiler. docs/dialect.md states the same numbers.

#include <cstdint>

namespace nereid::limits {

constexpr uint64_t textBytes = 8 << 20;
/// Of brackets in the text, of regions once calls are inlined, and of locations in each other.
constexpr unsigned nesting = 256;
/// What an alias of a type or an attribute stands for, with the aliases in it written out.
constexpr uint64_t aliasBytes = 1024;
/// Of a bare word, a number or a tile's list of sizes.
constexpr uint64_t wordBytes = 256;
/// In one pair of round or square brackets.
constexpr unsigned listItems = 4096;
/// In the text, and once calls are inlined. It also keeps the number of a fault's site within 16
/// bits.
constexpr uint64_t operations = 60000;
/// In one function that branches with `cf`.
constexpr unsigned blocks = 256;
constexpr int64_t tileElements = 1 << 20;
constexpr int64_t tileRank = 24;
/// In a constant whose elements differ.
constexpr int64_t listedElements = 256;
constexpr unsigned parameters = 200;
/// Of all the local arrays of one element of a map.
constexpr int64_t localBytes = 16384;

} // namespace nereid::limits
