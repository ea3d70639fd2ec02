#include "Gpu/Emit/Lanes.h"
#include "Gpu/Emit/Operations.h"
#include "Gpu/Emit/Stretches.h"
#include "Layout/SharedLayout.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

constexpr unsigned wordBytes = 4;
/// Loads start at a multiple of this, which leaves less to shift than a whole chunk would.
constexpr unsigned pairBytes = 2 * wordBytes;
constexpr unsigned chunkWords = chunkBytes / wordBytes;

/// The thread's own, of the chunks from `address` on.
Value *chunkOfLane(const Context &context, Value *address) {
  Code &code = context.code;
  Value *lane =
      context.team->apply(LinearMap::shift(context.plan.target.laneBits, Log2_32(chunkBytes)));
  return code.advance(code.CreateIntToPtr(address, code.getPtrTy(globalAddressSpace)),
                      code.CreateZExt(lane, code.getInt64Ty()));
}

Value *placeInChunk(Code &code, Value *address) {
  return code.CreateAnd(code.CreateTrunc(address, code.getInt32Ty()), chunkBytes - 1);
}

/// The chunk that starts `skip` bytes into `words`, modulo the bytes that they have beyond one
/// chunk.
Registers window(Code &code, Registers words, Value *skip) {
  for (unsigned by = (words.size() - chunkWords) / 2; by != 0; by /= 2) {
    Value *moves = code.CreateIsNotNull(code.CreateAnd(skip, uint64_t{by} * wordBytes));
    for (unsigned word = 0; word < chunkWords + by; ++word)
      words[word] = code.choose(moves, words[word + by], words[word]);
  }
  Value *bits = code.times(skip, 8);
  return map_to_vector(seq(chunkWords), [&](unsigned word) -> Value * {
    return code.CreateIntrinsic(Intrinsic::fshr, code.getInt32Ty(),
                                {words[word + 1], words[word], bits});
  });
}

} // namespace

Landing startSkewedLoad(const Context &context, mem::LoadOp load) {
  Code &code = context.code;
  Machine &machine = context.team->machine;
  Held result = context.values->in(load.getOther(), context.plan.threadsOf(load));
  const LinearMap &threads = result.layout.threads;
  std::vector<Stretch> stretches = stretchesOf(context, load);
  context.note(load, "ld.global, 8 bytes, shifted in registers");

  SmallVector<Variables> low;
  std::vector<Registers> high;
  for (const Stretch &stretch : stretches) {
    Value *chunk = chunkOfLane(context, code.CreateAnd(stretch.start, -uint64_t{pairBytes}));
    auto pairAt = [&](unsigned byte) {
      return machine.load(code.advance(chunk, byte), code.both(context.guard, stretch.isWhole),
                          Registers(2, code.getInt32(0)), hintsOf(context, load));
    };
    Registers first = pairAt(0);
    append_range(first, pairAt(pairBytes));
    low.emplace_back(code, first);
    high.push_back(pairAt(chunkBytes));
  }
  if (load->hasAttr(attribute::pinned))
    context.launch.pin();
  for (auto [stretch, words] : zip_equal(stretches, low))
    code.rarely(code.both(context.guard, code.CreateNot(stretch.isWhole)), [&] {
      words.set(code.pack(context.values->at(load.getOther(), threads, stretch.offsets)));
      code.branch(code.CreateNot(stretch.isEmpty), [&] {
        words.set(code.pack(loadSingly(context, load, stretch.offsets, code.getTrue())));
      });
    });

  return [=, &code]() mutable {
    for (auto [stretch, first, second] : zip_equal(stretches, low, high)) {
      Registers words = first.get();
      append_range(words, second);
      Value *skip = code.CreateTrunc(stretch.start, code.getInt32Ty());
      for (auto [offset, value] :
           zip_equal(stretch.offsets,
                     code.unpack(window(code, words, skip), result.registers.front()->getType())))
        result.registers[result.layout.registerOf(offset)] = value;
    }
    return result;
  };
}

void emitSkewedStore(const Context &context, mem::StoreOp store) {
  Code &code = context.code;
  Team &team = *context.team;
  AccessHints hints{store.getCache(), store.getEvict()};
  Held data = context.values->in(store.getValue(), context.plan.threadsOf(store));
  context.note(store, "st.global, 16 bytes, shifted in registers");
  unsigned lanes = team.target.warpSize();
  Value *nextLane = code.CreateAnd(code.plus(team.id, 1), lanes - 1);

  for (const Stretch &stretch : stretchesOf(context, store)) {
    Registers elements = context.values->at(store.getValue(), data.layout.threads, stretch.offsets);
    Registers words = code.pack(elements);
    for (unsigned word = 0; word < chunkWords; ++word)
      words.push_back(ptx::readLane(code, words[word], nextLane));
    Value *skip = placeInChunk(code, code.CreateNeg(stretch.start));
    words = window(code, words, skip);
    Value *chunk = chunkOfLane(
        context, code.CreateAnd(code.plus(stretch.start, chunkBytes - 1), -uint64_t{chunkBytes}));

    // Where the stretch starts inside a chunk, its first lane stores the head and its last lane
    // the tail, element by element.
    Value *isSplit = code.both(code.CreateIsNull(nextLane), code.CreateIsNotNull(skip));
    team.machine.store(chunk, code.both(stretch.isWhole, code.CreateNot(isSplit)), words, hints);
    Value *hasTail = code.both(stretch.isWhole, isSplit);
    Value *hasHead = code.both(stretch.isWhole, code.CreateICmpEQ(nextLane, code.getInt32(1)));
    Value *edge =
        team.machine.opaque(code.choose(code.either(hasHead, hasTail), skip, code.getInt32(0)));
    Value *own = chunkOfLane(context, stretch.start);
    for (auto [place, value] : enumerate(elements)) {
      unsigned byte = place * accessBytes(store);
      team.machine.store(code.advance(own, byte),
                         code.CreateXor(code.CreateICmpUGT(edge, code.getInt32(byte)), hasTail),
                         code.pack(value), hints);
    }
    code.rarely(code.CreateNot(stretch.isWhole), [&] {
      code.branch(code.CreateNot(stretch.isEmpty),
                  [&] { storeSingly(context, store, stretch.offsets, code.getTrue()); });
    });
  }
}

} // namespace nereid::gpu
