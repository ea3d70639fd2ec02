#pragma once

// The attributes with which `specialise` marks what the host has proven for the whole launch. A
// text cannot forge them, because `prepare` drops all that it does not know.

#include <llvm/ADT/StringRef.h>

namespace nereid::proven {

/// On an access: it needs no bounds check.
constexpr llvm::StringLiteral inBounds = "proven.in_bounds";
/// On an extension from 32 bits: no two elements of its operand lie 2^31 or more apart.
constexpr llvm::StringLiteral noWrap = "proven.no_wrap";
/// On a division: the dividend is not negative, and the divisor is positive.
constexpr llvm::StringLiteral natural = "proven.natural";
/// On such a division: both are under 2^31.
constexpr llvm::StringLiteral narrow = "proven.narrow";
/// On a narrow division: the argument whose length slot has the divisor's `Reciprocal`.
constexpr llvm::StringLiteral reciprocal = "proven.reciprocal";
/// On a scalar: `multipleOf` divides it.
constexpr llvm::StringLiteral multiple = "proven.multiple";
constexpr int64_t multipleOf = 16;
/// On a counted loop: it makes at most `mostTrips` trips.
constexpr llvm::StringLiteral fewTrips = "proven.few_trips";
constexpr int64_t mostTrips = 1024;
/// On a counted loop: `isShortLoop` holds.
constexpr llvm::StringLiteral isShort = "proven.short";
/// On a counted loop: it makes exactly one trip.
constexpr llvm::StringLiteral oneTrip = "proven.one_trip";
/// On a kernel: its programs leave the last of several waves mostly empty.
constexpr llvm::StringLiteral unevenWaves = "proven.uneven_waves";
/// On a kernel: each of its programs has a processor to itself.
constexpr llvm::StringLiteral oneWave = "proven.one_wave";

} // namespace nereid::proven
