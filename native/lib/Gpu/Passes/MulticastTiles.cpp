// Neighbouring programs often read the same tiles, as two in one column of a product do. So blocks
// run in pairs, and each has the copy engine bring half of such a tile to both.
//
// Where a loop's tile lies follows from the trip, and from some scalars that the program has worked
// out before the loop. The producer works those out for its partner too, and compares them.
//
//     %left = f(tt.get_program_id)       %left = f(tt.get_program_id)
//                                        %same = %left == f(sched.partner_id)
//     for                                for
//       %slot = sched.acquire %ring        %slot = sched.acquire %ring
//                                          sched.await_partner %ring if %same
//       sched.load_boxes ...               sched.load_boxes ... multicast %same

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// Repeats the scalar code at the top of a role for the partner.
class Twin {
public:
  explicit Twin(Block &role)
      : role(role), slice(role.getParentOp(), [&role](Operation *op) {
          return op == role.getParentOp() || (op->getBlock() == &role && op->getNumRegions() == 0 &&
                                              llvm::none_of(op->getResults(), isTile));
        }) {}

  /// Each is false, and changes nothing, if it needs other code than that.
  bool include(Operation *op) { return op->getBlock() == &role && slice.tryToInclude(op); }
  bool include(ValueRange values) {
    Slice larger = slice;
    if (!larger.add(values))
      return false;
    slice = std::move(larger);
    return true;
  }

  /// Each copy follows its original, so both blocks meet a failing assertion at the same place.
  IRMapping create() const {
    IRMapping mapping;
    for (Operation &op : llvm::make_early_inc_range(role)) {
      if (!slice.contains(&op))
        continue;
      TileBuilder b(&op);
      b.setInsertionPointAfter(&op);
      if (auto id = dyn_cast<tt::GetProgramIdOp>(op))
        mapping.map(id.getResult(), b.create<sched::PartnerIdOp>(id.getAxisAsInt()));
      else if (llvm::any_of(op.getOperands(), [&](Value used) { return mapping.contains(used); }))
        b.clone(op, mapping);
    }
    return mapping;
  }

private:
  Block &role;
  Slice slice;
};

/// Whether both blocks of a pair go through the same slots and polls, and end together.
bool keepsInStep(const Schedule &schedule, Block &role, Twin &twin) {
  Slice uniform = uniformSlice(schedule.function);
  WalkResult walk = role.walk([&](Operation *op) {
    auto check = dyn_cast<tt::AssertOp>(op);
    bool endsProgram =
        check && !isTile(check.getCondition()) && !op->getParentOfType<tt::MapElementwiseOp>();
    bool isAlike = true;
    if (endsProgram)
      isAlike = uniform.tryToInclude(op) || twin.include(op);
    else if (isa<sched::AcquireOp>(op) || op->hasAttr(attribute::joint))
      isAlike = uniform.reach(op);
    return isAlike ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !walk.wasInterrupted();
}

/// A tile that the copy engine brings in each trip, and what tells it from another program's.
struct LoopTile {
  sched::AcquireOp acquire;
  Value place;
  SmallVector<Value> scalars;
};

/// By the tile's column.
llvm::MapVector<Value, LoopTile> findLoopTiles(const Schedule &schedule, Block &producer,
                                               Twin &twin) {
  llvm::MapVector<Value, LoopTile> tiles;
  producer.walk([&](sched::LoadBoxesOp load) {
    if (!load->getParentOfType<scf::ForOp>())
      return;
    for (auto [place, column, row] :
         llvm::zip_equal(load.getPlaces(), load.getColumns(), load.getRows())) {
      Slice position(producer.findAncestorOpInBlock(*load),
                     [](Operation *op) { return !isa<tt::GetProgramIdOp>(op); });
      if (!position.add({column, row}))
        continue;
      SmallVector<Value> scalars = llvm::filter_to_vector(position.inputs(), [&](Value input) {
        return !uniformSlice(schedule.function).add(input);
      });
      bool areIntegers = llvm::all_of(ValueRange(scalars).getTypes(), llvm::IsaPred<IntegerType>);
      if (areIntegers && twin.include(scalars))
        tiles.insert({column, {load.getSlot().getDefiningOp<sched::AcquireOp>(), place, scalars}});
    }
  });
  return tiles;
}

Value isSameForPartner(Block &producer, const LoopTile &tile, const IRMapping &ofPartner) {
  TileBuilder b(producer.findAncestorOpInBlock(*sched::AcquireOp(tile.acquire)));
  Value same = b.create<sched::HasPartnerOp>();
  for (Value own : tile.scalars)
    same = b.create<arith::AndIOp>(
        same, b.create<arith::CmpIOp>(arith::CmpIPredicate::eq, own, ofPartner.lookup(own)));
  return same;
}

/// The report's line for a tile comes from the copy that stands in for the engine.
void noteMulticast(const LoopTile &tile) {
  for (Operation *user : tile.place.getUsers())
    if (isa<sched::CopyOp>(user))
      attribute::setText(user, attribute::standsInFor,
                         attribute::text(user, attribute::standsInFor) +
                             ", multicast where the next program reads the same");
}

} // namespace

void multicastTiles(const Schedule &schedule) {
  if (!schedule.target.hasMulticast() || !schedule.roles || schedule.drawnPrograms ||
      !schedule.function->hasAttr(attribute::persistent))
    return;
  sched::RolesOp roles = schedule.roles;
  Block &producer = roles.getProducer().front(), &consumer = roles.getConsumer().front();
  Twin ofProducer(producer), ofConsumer(consumer);
  if (!keepsInStep(schedule, producer, ofProducer) || !keepsInStep(schedule, consumer, ofConsumer))
    return;
  llvm::MapVector<Value, LoopTile> tiles = findLoopTiles(schedule, producer, ofProducer);
  if (tiles.empty())
    return;

  attribute::mark(schedule.function, attribute::paired);
  ofConsumer.create();
  IRMapping ofPartner = ofProducer.create();
  llvm::DenseMap<Value, Value> flags;
  llvm::DenseMap<Operation *, sched::AwaitPartnerOp> waits;
  for (auto &[column, tile] : tiles) {
    Value same = flags[column] = isSameForPartner(producer, tile, ofPartner);
    noteMulticast(tile);
    TileBuilder b(tile.acquire->getNextNode());
    sched::AwaitPartnerOp &wait = waits[tile.acquire];
    if (!wait)
      wait = b.create<sched::AwaitPartnerOp>(tile.acquire.getRing(), b.zero(b.getI1Type()));
    // A tile that the engine cannot move needs no slot of the partner.
    b.setInsertionPoint(wait);
    Value comes = b.create<arith::AndIOp>(same, b.compare(arith::CmpIPredicate::sge, column, 0));
    wait.getGuardMutable().set(b.createOrFold<arith::OrIOp>(comes, wait.getGuard()));
  }
  producer.walk([&](sched::LoadBoxesOp load) {
    TileBuilder b(load);
    if (waits.contains(load.getSlot().getDefiningOp()))
      load.getMulticastMutable().assign(llvm::map_to_vector(load.getColumns(), [&](Value column) {
        return flags.contains(column) ? flags.at(column) : b.zero(b.getI1Type());
      }));
  });
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
