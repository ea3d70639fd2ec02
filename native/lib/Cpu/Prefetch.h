#pragma once

// While a `dot` in a loop computes, the tiles of the loop's next turn are fetched into the cache.
// Their place is a guess: as far on again as they have just moved. A wrong guess costs only time.

#include "Cpu/Program.h"

namespace nereid::cpu {

/// Notes a load's memory for the next `dot` of its block, if that is the body of a loop.
void expectNextTurn(Program &program, mem::LoadOp load, const Buffer &memory, unsigned unitAxis);

/// Fetches part number `share`, an i64, of the `shares` that make up what is noted for `dot`.
void prefetchShare(Program &program, tt::DotOp dot, llvm::Value *share, uint64_t shares);

/// A program that moves such rows only reads for a long while, and then only writes. The processor
/// does not fetch far enough ahead to keep the memory busy with a single stream.
bool isLongRow(const Program &program, mlir::Value tile);

void prefetchLine(Program &program, llvm::Value *address);

/// Fetches the lines that a loop which is moving a vector at `address` will need soon.
void prefetchAhead(Program &program, llvm::Value *address, llvm::Type *vector);

} // namespace nereid::cpu
