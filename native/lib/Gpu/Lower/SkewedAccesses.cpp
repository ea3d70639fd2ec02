#include "Analysis/Views.h"
#include "Gpu/Lower/Lanes.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Segments.h"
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
      context.team->apply(LinearMap::shift(context.schedule.target.laneBits, Log2_32(chunkBytes)));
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

// For each segment, the token has the words around it, and then its address, cut to 32 bits.
void emitStartSkewedLoad(const Context &context, sched::StartLoadOp load) {
  Code &code = context.code;
  Machine &machine = context.team->machine;
  const LinearMap &threads = context.schedule.threadsOf(load);
  Value *guard = context.values->scalar(load.getGuard());
  // A held tile changes its layout here, where all threads take part.
  context.values->in(load.getOther(), threads);
  std::vector<Segment> segments = segmentsOf(context, load);
  context.note(load, "ld.global, 8 bytes, shifted in registers");

  SmallVector<Variables> low;
  std::vector<Registers> high;
  for (const Segment &segment : segments) {
    Value *chunk = chunkOfLane(context, code.CreateAnd(segment.start, -uint64_t{pairBytes}));
    auto pairAt = [&](unsigned byte) {
      return machine.load(code.advance(chunk, byte), code.both(guard, segment.isWhole),
                          Registers(2, code.getInt32(0)), hintsOf(context, load));
    };
    Registers first = pairAt(0);
    append_range(first, pairAt(pairBytes));
    low.emplace_back(code, first);
    high.push_back(pairAt(chunkBytes));
  }
  if (load->hasAttr(attribute::pinned) && !load->hasAttr(attribute::sharesPin))
    context.launch.pin();
  for (auto [segment, words] : zip_equal(segments, low))
    code.rarely(code.both(guard, code.CreateNot(segment.isWhole)), [&] {
      words.set(code.pack(context.values->at(load.getOther(), threads, segment.offsets)));
      code.branch(code.CreateNot(segment.isEmpty), [&] {
        words.set(
            code.pack(loadSingly(context, load, load.getOther(), segment.offsets, code.getTrue())));
      });
    });

  Registers token;
  for (auto [segment, first, second] : zip_equal(segments, low, high)) {
    append_range(token, first.get());
    append_range(token, second);
    token.push_back(code.CreateTrunc(segment.start, code.getInt32Ty()));
  }
  context.values->define(load, token);
}

void emitFinishSkewedLoad(const Context &context, sched::FinishLoadOp load) {
  Code &code = context.code;
  Held tile{{context.schedule.threadsOf(load), indexBits(load)}, {}};
  // A segment's elements have the lowest index bits, so they are neighbours in the registers too.
  constexpr unsigned words = chunkWords + pairBytes / wordBytes;
  for (ArrayRef<Value *> token = context.values->definition(load.getToken()); !token.empty();
       token = token.drop_front(words + 1))
    append_range(tile.registers,
                 code.unpack(window(code, Registers(token.take_front(words)), token[words]),
                             context.elements.typeOf(load.getType())));
  context.values->define(load, tile);
}

void emitSkewedStore(const Context &context, sched::SkewedStoreOp store) {
  Code &code = context.code;
  Team &team = *context.team;
  AccessHints hints{store.getCache(), store.getEvict()};
  Held data = context.values->in(store.getValue(), context.schedule.threadsOf(store));
  context.note(store, "st.global, 16 bytes, shifted in registers");
  unsigned lanes = team.target.warpSize();
  Value *nextLane = code.CreateAnd(code.plus(team.id, 1), lanes - 1);

  for (const Segment &segment : segmentsOf(context, store)) {
    Registers elements = context.values->at(store.getValue(), data.layout.threads, segment.offsets);
    Registers words = code.pack(elements);
    for (unsigned word = 0; word < chunkWords; ++word)
      words.push_back(ptx::readLane(code, words[word], nextLane));
    Value *skip = placeInChunk(code, code.CreateNeg(segment.start));
    words = window(code, words, skip);
    Value *chunk = chunkOfLane(
        context, code.CreateAnd(code.plus(segment.start, chunkBytes - 1), -uint64_t{chunkBytes}));

    // Where the segment starts inside a chunk, its first lane stores the head and its last lane
    // the tail, element by element.
    Value *isSplit = code.both(code.CreateIsNull(nextLane), code.CreateIsNotNull(skip));
    team.machine.store(chunk, code.both(segment.isWhole, code.CreateNot(isSplit)), words, hints);
    Value *hasTail = code.both(segment.isWhole, isSplit);
    Value *hasHead = code.both(segment.isWhole, code.CreateICmpEQ(nextLane, code.getInt32(1)));
    Value *edge =
        team.machine.opaque(code.choose(code.either(hasHead, hasTail), skip, code.getInt32(0)));
    Value *own = chunkOfLane(context, segment.start);
    for (auto [place, value] : enumerate(elements)) {
      unsigned byte = place * accessBytes(store);
      team.machine.store(code.advance(own, byte),
                         code.CreateXor(code.CreateICmpUGT(edge, code.getInt32(byte)), hasTail),
                         code.pack(value), hints);
    }
    code.rarely(code.CreateNot(segment.isWhole), [&] {
      code.branch(code.CreateNot(segment.isEmpty), [&] {
        storeSingly(context, store, store.getValue(), segment.offsets, code.getTrue());
      });
    });
  }
}

} // namespace nereid::gpu
