include "MemOps.td"

def Sched_Dialect : Dialect {
  let name = "sched";
  let cppNamespace = "::nereid::sched";
  let summary = "How a GPU program moves its tiles, and when it waits for them";
  let description = [{
    The GPU passes add these operations to a prepared kernel. A user's text cannot hold them.

    An operation with a `guard` does nothing where that is false, not even a bounds check. It can
    therefore run for a trip of a loop that never comes.
  }];
  let useDefaultTypePrinterParser = 1;
}

class Sched_Type<string name, string word> : TypeDef<Sched_Dialect, name> {
  let mnemonic = word;
}

def Sched_Buffer : Sched_Type<"Buffer", "buffer"> {
  let summary = "equal slots in shared memory";
}

def Sched_Place : Sched_Type<"Place", "place"> {
  let summary = "a tile's place in shared memory";
  let description = [{
    The tile lies there as `panelLayout` says, contiguous along `axis`. A place with a `packed`
    shape has room only for that corner of a padded tile.
  }];
  let parameters = (ins "::mlir::RankedTensorType":$tile, "unsigned":$axis,
                        OptionalArrayRefParameter<"int64_t">:$packed);
  let assemblyFormat = "`<` $tile `,` `along` $axis (`,` `packed` $packed^)? `>`";
}

def Sched_Box : Sched_Type<"Box", "box"> {
  let summary = "a tile's place in global memory";
  let parameters = (ins "::mlir::RankedTensorType":$tile);
  let assemblyFormat = "`<` $tile `>`";
}

def Sched_TensorMap : Sched_Type<"TensorMap", "tensor_map"> {
  let summary = "an argument as the copy engine sees it";
}

def Sched_Token : Sched_Type<"Token", "token"> {
  let summary = "a load or a copy that is under way";
}

class Sched_Op<string mnemonic, list<Trait> traits = []> : Op<Sched_Dialect, mnemonic, traits>;

defvar Sched_Reads = MemoryEffects<[MemRead]>;
defvar Sched_Writes = MemoryEffects<[MemRead, MemWrite]>;

class Sched_AccessOp<string mnemonic, dag inputs, string element, list<Trait> traits>
    : Sched_Op<mnemonic, traits # [Mem_AccessOpInterface, Mem_Like<"offset", "argument", 32>,
                                   Mem_Like<"offset", "mask", 1>]> {
  let arguments = !con((ins Tt_Integers:$argument, Tt_Integers:$offset, Tt_Bools:$mask), inputs,
                       (ins DefaultValuedAttr<DenseI32ArrayAttr, "{}">:$among));
  let extraClassDeclaration =
      "::mlir::Type getElementType() { return ::mlir::getElementTypeOrSelf(" # element # "); }";
  string address = "$argument `[` $offset `]` `,` $mask ";
}

def Sched_YieldOp : Sched_Op<"yield", [Pure, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

// Global memory.

def Sched_BoxOp : Sched_Op<"box", [Pure, SameVariadicOperandSize]> {
  let summary = "An access as a rectangle; see `Analysis/Address/Box.h`";
  let description = "`axis` is the contiguous one. With `checked`, its bounds are not yet proven.";
  let arguments = (ins I1:$holds, I64:$base, I64:$first, I64:$last, Variadic<I64>:$strides,
                       Variadic<I64>:$extents, Variadic<I64>:$demanded, I32Attr:$argument,
                       I32Attr:$axis, UnitAttr:$checked);
  let results = (outs Sched_Box:$result);
  let assemblyFormat = [{
    $base `if` $holds `strides` `[` $strides `]` `extents` `[` $extents `]`
    `demanded` `[` $demanded `]` `from` $first `to` $last attr-dict `:` qualified(type($result))
  }];
}

def Sched_StartLoadOp : Sched_AccessOp<"start_load",
    (ins Mem_Elements:$other, I1:$guard, Optional<Sched_Box>:$box, Variadic<I64>:$starts,
         Tt_Cache:$cache, Tt_Evict:$evict, UnitAttr:$whole),
    "getOther()", [Sched_Reads, AttrSizedOperandSegments, Mem_Like<"other", "offset", 64>]> {
  let summary = "The first half of a `mem.load`, which does not wait for memory";
  let description = [{
    With a `box`, the load is skewed. `starts` may then give what `sched.locate_segments` has found
    for it, and `whole` promises that every segment is whole.
  }];
  let results = (outs Sched_Token:$result);
  let assemblyFormat = address # [{
    `,` $other `if` $guard (`in` $box^ `:` qualified(type($box)))? (`at` $starts^)? attr-dict
    `:` type($other) `,` type($offset)
  }];
}

def Sched_FinishLoadOp : Sched_Op<"finish_load", [Pure]> {
  let summary = "The tile of a started load";
  let description = "The tile does not depend on the index bits in `repeats`.";
  let arguments = (ins Sched_Token:$token, I32Attr:$repeats, UnitAttr:$skewed);
  let results = (outs Mem_Elements:$result);
  let assemblyFormat = "$token attr-dict `:` type($result)";
}

def Sched_LookupOp : Sched_AccessOp<"lookup", (ins Mem_Elements:$other), "getOther()",
    [Sched_Reads, AllTypesMatch<["other", "result"]>, Mem_Like<"other", "offset", 64>]> {
  let summary = "A load of constant memory as a formula: each user loads the elements that it needs";
  let results = (outs Mem_Elements:$result);
  let assemblyFormat = address # "`,` $other attr-dict `:` type($other) `,` type($offset)";
}

def Sched_EvaluateOp : Sched_Op<"evaluate", [Sched_Writes]> {
  let summary = "Works out a formula here, for a later user in the same layout";
  let description = "That user needs no element that has any of the index bits in `skipped`.";
  let arguments = (ins Tt_NumberTile:$tile, I32Attr:$skipped);
  let assemblyFormat = "$tile attr-dict `:` type($tile)";
}

def Sched_PrefetchOp : Sched_AccessOp<"prefetch", (ins TypeAttr:$element), "getElement()",
                                      [Sched_Writes]> {
  let summary = "Asks the L2 cache for the elements that are in bounds";
  let assemblyFormat = address # "attr-dict `:` type($offset)";
}

def Sched_SkewedStoreOp : Sched_AccessOp<"skewed_store",
    (ins Mem_Elements:$value, Sched_Box:$box, Variadic<I64>:$starts, Tt_Cache:$cache,
         Tt_Evict:$evict, UnitAttr:$whole),
    "getValue()", [Sched_Writes]> {
  let summary = "A store to rows that may start anywhere; see `sched.start_load`";
  let assemblyFormat = address # [{
    `,` $value `in` $box `:` qualified(type($box)) (`at` $starts^)? attr-dict
    `:` type($value) `,` type($offset)
  }];
}

def Sched_LocateSegmentsOp : Sched_Op<"locate_segments", [Pure]> {
  let summary = "Where this warp's segments of a skewed access start, and whether all are whole";
  let arguments = (ins Sched_Box:$box, UnitAttr:$loads);
  let results = (outs I1:$whole, Variadic<I64>:$starts);
  let assemblyFormat = "$box attr-dict `:` qualified(type($box)) `->` type($starts)";
}

def Sched_SlabStoreOp : Sched_AccessOp<"slab_store",
    (ins Mem_Elements:$value, Sched_Box:$box, Sched_Buffer:$buffer, Optional<Sched_TensorMap>:$map,
         Optional<I32>:$column, Optional<I32>:$row, I32Attr:$bytes, I32Attr:$slabs, Tt_Cache:$cache,
         Tt_Evict:$evict),
    "getValue()", [Sched_Writes, SameVariadicOperandSize]> {
  let summary = "A store that each warp passes through `buffer`, `slabs` slabs at a time";
  let description = "The copy engine takes them if there is a `map`. A thread moves `bytes`.";
  let assemblyFormat = address # [{
    `,` $value `in` $box `:` qualified(type($box)) `through` $buffer
    (`by` $map^ `at` $column `,` $row)? attr-dict `:` type($value) `,` type($offset)
  }];
}

def Sched_DeferOp : Sched_Op<"defer", [Sched_Writes]> {
  let summary = "Leaves a program's last store for the `sched.resume` of the block's next program";
  let description = [{
    The region ends with a `sched.slab_store` of `tile`, and works out all else that the store needs.
    What is left of an earlier store is done here, and so is the store of the block's last program.
  }];
  let arguments = (ins Tt_NumberTile:$tile);
  let regions = (region SizedRegion<1>:$store);
  let assemblyFormat = "$tile `:` type($tile) $store attr-dict";
}

def Sched_ResumeOp : Sched_Op<"resume", [Sched_Writes]> {
  let summary = "Every few times that it runs, writes some slabs of the deferred store";
  let assemblyFormat = "attr-dict";
}

def Sched_WaitStoresOp : Sched_Op<"wait_stores", [Sched_Writes]> {
  let summary = "Orders the thread's own writes and the copy engine's for it before all later ones";
  let assemblyFormat = "attr-dict";
}

// Shared memory.

def Sched_AllocOp : Sched_Op<"alloc", [Sched_Writes]> {
  let summary = "`slots` slots of `bytes` each, until `sched.free` or the kernel's end";
  let description = "With `lags`, a slot stays untouched for one trip after its own.";
  let arguments = (ins I32Attr:$slots, I32Attr:$bytes, UnitAttr:$lags);
  let results = (outs Sched_Buffer:$result);
  let assemblyFormat = "$slots `of` $bytes attr-dict";
}

def Sched_FreeOp : Sched_Op<"free", [Sched_Writes]> {
  let arguments = (ins Sched_Buffer:$buffer);
  let assemblyFormat = "$buffer attr-dict";
}

def Sched_PlaceOp : Sched_Op<"place", [Pure]> {
  let summary = "The place that starts `offset` bytes into a slot";
  let arguments = (ins Sched_Buffer:$buffer, I32:$slot, I32Attr:$offset);
  let results = (outs Sched_Place:$result);
  let assemblyFormat = "$buffer `[` $slot `]` `+` $offset attr-dict `:` qualified(type($result))";
}

def Sched_ReadOp : Sched_Op<"read", [Sched_Reads, TypesMatchWith<"the tile is the place's", "place",
    "result", "::mlir::cast<::nereid::sched::PlaceType>($_self).getTile()">]> {
  let summary = "The tile in a place";
  let description = "It has no layout. Each user reads the elements that it needs, when it runs.";
  let arguments = (ins Sched_Place:$place);
  let results = (outs Tt_NumberTile:$result);
  let assemblyFormat = "$place attr-dict `:` qualified(type($place))";
}

def Sched_WriteOp : Sched_Op<"write", [Sched_Writes, TypesMatchWith<"the tile is the place's",
    "place", "tile", "::mlir::cast<::nereid::sched::PlaceType>($_self).getTile()">]> {
  let summary = "Each thread writes its part of a tile, and waits for no other";
  let arguments = (ins Tt_NumberTile:$tile, Sched_Place:$place);
  let assemblyFormat = "$tile `to` $place attr-dict `:` qualified(type($place))";
}

// Copies from global to shared memory. Masked lanes give zero. Threads move `bytes` at once along
// `axis`, by the `box` if `boxed`. A region, if there is one, converts each element.

defvar Sched_Copying = (ins TypeAttr:$element, I32Attr:$axis, I32Attr:$bytes);

def Sched_FetchOp : Sched_AccessOp<"fetch",
    !con((ins Optional<Sched_Box>:$box, Optional<Sched_TensorMap>:$map, I32Attr:$sharedAxis,
              UnitAttr:$boxed, UnitAttr:$ahead, UnitAttr:$gathered), Sched_Copying),
    "getElement()", [Sched_Reads, AttrSizedOperandSegments]> {
  let summary = "A load into shared memory that is not yet scheduled";
  let description = [{
    The copy engine moves it if it has a `map`, and the producer's threads do if it is `gathered`.
    With `ahead`, it can run ahead of its loop.
  }];
  let results = (outs Tt_NumberTile:$result);
  let regions = (region MaxSizedRegion<1>:$conversion);
  let assemblyFormat = address # [{
    (`in` $box^ `:` qualified(type($box)))? (`by` $map^)? (`converting` $conversion^)? attr-dict
    `:` type($offset) `->` type($result)
  }];
}

def Sched_StartCopyOp : Sched_AccessOp<"start_copy",
    !con((ins Sched_Place:$place, I1:$guard, Optional<Sched_Box>:$box), Sched_Copying),
    "getElement()", [Sched_Writes]> {
  let summary = "Starts a copy by all threads, with no branch";
  let results = (outs Sched_Token:$result);
  let assemblyFormat = address # [{
    `to` $place `if` $guard (`in` $box^ `:` qualified(type($box)))? attr-dict
    `:` type($offset) `->` qualified(type($place))
  }];
}

def Sched_FinishCopyOp : Sched_Op<"finish_copy", [Sched_Writes]> {
  let summary = "Does the part of a copy that the hardware does not do by itself";
  let arguments = (ins Sched_Token:$token);
  let assemblyFormat = "$token attr-dict";
  let hasVerifier = 1;
}

def Sched_CopyOp : Sched_AccessOp<"copy",
    !con((ins Sched_Place:$place, Optional<Sched_Box>:$box), Sched_Copying),
    "getElement()", [Sched_Writes]> {
  let summary = "Starts and finishes a copy, in as little code and as few registers as possible";
  let regions = (region MaxSizedRegion<1>:$conversion);
  let assemblyFormat = address # [{
    `to` $place (`in` $box^ `:` qualified(type($box)))? (`converting` $conversion^)? attr-dict
    `:` type($offset) `->` qualified(type($place))
  }];
}

def Sched_CommitCopiesOp : Sched_Op<"commit_copies", [Sched_Writes]> {
  let summary = "Makes a group of the copies that the thread has finished since the last one";
  let assemblyFormat = "attr-dict";
}

def Sched_WaitCopiesOp : Sched_Op<"wait_copies", [Sched_Writes]> {
  let summary = "Waits for all but the thread's latest `pending` groups";
  let arguments = (ins I32Attr:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Sched_FenceOp : Sched_Op<"fence", [Sched_Writes]> {
  let summary = "Orders the thread's use of shared memory before `wgmma` and the copy engine";
  let assemblyFormat = "attr-dict";
}

// The copy engine, and the warps that feed it.

def Sched_TensorMapOp : Sched_Op<"tensor_map", [Pure, HasParent<"::nereid::tt::FuncOp">]> {
  let summary = "Asks the host for what `Artefact/TileSource.h` describes";
  let description = [{
    Each term of `pitch` is a factor, followed by the arguments that it is multiplied by. `repack`
    names the kernel that copies the argument first, a `repackTile` in each program.
  }];
  let arguments = (ins I32Attr:$argument, TypedArrayAttrBase<DenseI64ArrayAttr, "terms">:$pitch,
                       I32Attr:$elementBytes, I32Attr:$boxRows, I32Attr:$boxWidth,
                       UnitAttr:$evictsFirst, OptionalAttr<FlatSymbolRefAttr>:$repack,
                       OptionalAttr<DenseI32ArrayAttr>:$repackTile, UnitAttr:$transposes,
                       UnitAttr:$converts);
  let results = (outs Sched_TensorMap:$result);
  let assemblyFormat = "attr-dict";
}

def Sched_LocateOp : Sched_Op<"locate", [Pure]> {
  let summary = "A box's position in a tensor map. `column` is negative if the map cannot give it";
  let arguments = (ins Sched_Box:$box, Sched_TensorMap:$map, UnitAttr:$stores);
  let results = (outs I32:$column, I32:$row);
  let assemblyFormat = "$box `in` $map attr-dict `:` qualified(type($box))";
}

def Sched_PrefetchBoxesOp : Sched_Op<"prefetch_boxes",
                                    [Sched_Writes, HasParent<"::nereid::tt::FuncOp">]> {
  let summary = "An idle consumer warp asks the L2 cache for a tile of `rows` by `columns`";
  let description = [{
    A loop's tile lies at the offset `start` in one trip, and at `next` in the trip after. The tile
    that is asked for lies `aside` tiles from the first, across the way that the loop goes. If it
    starts outside the map, nothing happens.
  }];
  let arguments = (ins Sched_TensorMap:$map, I64:$start, I64:$next, I32:$aside, I32Attr:$rows,
                       I32Attr:$columns);
  let assemblyFormat = "$map `from` $start `to` $next `aside` $aside attr-dict";
}

def Sched_RolesOp : Sched_Op<"roles", [Sched_Writes, HasParent<"::nereid::tt::FuncOp">]> {
  let summary = "The kernel's own warps run `consumer`, and `warps` more run `producer`";
  let arguments = (ins I32Attr:$warps);
  let regions = (region SizedRegion<1>:$producer, SizedRegion<1>:$consumer);
  let assemblyFormat = "attr-dict `producer` $warps $producer `consumer` $consumer";
}

def Sched_RingOp : Sched_Op<"ring", [Sched_Writes, HasParent<"::nereid::tt::FuncOp">]> {
  let summary = "A buffer whose slots go round between the producer and the consumers";
  let description = [{
    The producer acquires a slot and publishes it. The consumers receive it and release it. Both
    pass through the slots in the same order.
  }];
  let arguments = (ins I32Attr:$slots, I32Attr:$bytes);
  let results = (outs Sched_Buffer:$result);
  let assemblyFormat = "$slots `of` $bytes attr-dict";
}

class Sched_NextSlotOp<string mnemonic> : Sched_Op<mnemonic, [Sched_Writes]> {
  let arguments = (ins Sched_Buffer:$ring);
  let results = (outs I32:$slot);
  let assemblyFormat = "$ring attr-dict";
}

def Sched_AcquireOp : Sched_NextSlotOp<"acquire"> {
  let summary = "The ring's next slot. Only the producer's first warp waits until it is free";
}

def Sched_ReceiveOp : Sched_NextSlotOp<"receive"> {
  let summary = "The ring's next slot, once it is full";
}

def Sched_LoadBoxesOp : Sched_Op<"load_boxes", [Sched_Writes, AttrSizedOperandSegments]> {
  let summary = "Has the copy engine move tiles into a slot, and with `publishes` publishes it";
  let description = "Where a tile's flag in `multicast` holds, each block of a pair loads half for both.";
  let arguments = (ins Sched_Buffer:$ring, I32:$slot, Variadic<Sched_Place>:$places,
                       Variadic<Sched_TensorMap>:$maps, Variadic<I32>:$columns, Variadic<I32>:$rows,
                       Variadic<I1>:$multicast, UnitAttr:$publishes);
  let assemblyFormat = [{
    $ring `[` $slot `]` `from` $maps `columns` $columns `rows` $rows `to` $places
    (`multicast` $multicast^)? attr-dict `:` qualified(type($places))
  }];
}

def Sched_ExpectCopiesOp : Sched_Op<"expect_copies", [Sched_Writes]> {
  let summary = "The slot is not full until the copies that the thread has started have arrived";
  let arguments = (ins Sched_Buffer:$ring, I32:$slot);
  let assemblyFormat = "$ring `[` $slot `]` attr-dict";
}

def Sched_PublishOp : Sched_Op<"publish", [Sched_Writes]> {
  let summary = "The slot is full as soon as the copy engine has done its part";
  let arguments = (ins Sched_Buffer:$ring, I32:$slot);
  let assemblyFormat = "$ring `[` $slot `]` attr-dict";
}

def Sched_ReleaseOp : Sched_Op<"release", [Sched_Writes]> {
  let summary = "Gives a slot back. It is `fenced` if threads have read it, and not only `wgmma`";
  let arguments = (ins Sched_Buffer:$ring, I32:$slot, I1:$guard, UnitAttr:$fenced);
  let assemblyFormat = "$ring `[` $slot `]` `if` $guard attr-dict";
}

// Blocks that run in pairs. The other block's program is the partner.

def Sched_HasPartnerOp : Sched_Op<"has_partner", [Pure]> {
  let summary = "False only for the last of an odd number of programs, which is its own partner";
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def Sched_PartnerIdOp : Sched_Op<"partner_id", [Pure]> {
  let arguments = (ins I32Attr:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict";
}

def Sched_AwaitPartnerOp : Sched_Op<"await_partner", [Sched_Writes]> {
  let summary = "The producer waits until that of the pair's other block has acquired the same slot";
  let arguments = (ins Sched_Buffer:$ring, I1:$guard);
  let assemblyFormat = "$ring `if` $guard attr-dict";
}

// Programs that two blocks split between them; see `Artefact/HandOver.h`.

def Sched_OwnTripsOp : Sched_Op<"own_trips", [Sched_Writes]> {
  let summary = "The trips of the program's loop that this block runs, from `first` up to `end`";
  let description = [{
    The region gives the number of all trips, which is the same for every program. Nothing is split
    unless that saves `leastGain` trips. All the block's threads may meet here.
  }];
  let arguments = (ins I32Attr:$leastGain);
  let results = (outs I32:$first, I32:$end);
  let regions = (region SizedRegion<1>:$count);
  let assemblyFormat = "$count attr-dict";
}

def Sched_TakeOverOp : Sched_Op<"take_over", [Sched_Writes, AllTypesMatch<["tiles", "results"]>]> {
  let summary = "The tiles that the earlier trips have left; `tiles` if there were none";
  let arguments = (ins Variadic<Tt_NumberTile>:$tiles);
  let results = (outs Variadic<Tt_NumberTile>:$results);
  let assemblyFormat = "$tiles attr-dict `:` type($tiles)";
}

def Sched_HandOverOp : Sched_Op<"hand_over", [Sched_Writes]> {
  let summary = "If another block runs the later trips, leaves it the tiles and ends the program";
  let arguments = (ins Variadic<Tt_NumberTile>:$tiles);
  let assemblyFormat = "($tiles^ `:` type($tiles))? attr-dict";
}

// Registers.

def Sched_ConvertOp : Sched_Op<"convert", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "The same tile, in the layout that its result has";
  let arguments = (ins Tt_NumberTile:$source);
  let results = (outs Tt_NumberTile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def Sched_WaitProductsOp : Sched_Op<"wait_products",
                                    [Sched_Writes, AllTypesMatch<["products", "results"]>]> {
  let summary = "Waits for all but the latest `pending` asynchronous products";
  let description = "The result of such a product can be used only once it has passed through here.";
  let arguments = (ins Variadic<Tt_NumberTile>:$products, I32Attr:$pending);
  let results = (outs Variadic<Tt_NumberTile>:$results);
  let assemblyFormat = "$pending (`for` $products^ `:` type($products))? attr-dict";
}

// Scalars that differ from lane to lane, so that a warp can work out many trips of a loop at once.

def Sched_LaneOp : Sched_Op<"lane", [Pure]> {
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Sched_ReadLaneOp : Sched_Op<"read_lane", [Sched_Reads, AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins AnyTypeOf<[I32, I64]>:$value, I32:$lane);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = "$value `[` $lane `]` attr-dict `:` type($value)";
}

def Sched_ForeseeOp : Sched_Op<"foresee", [Sched_Writes, HasParent<"::mlir::scf::ForOp">]> {
  let summary = "Where `plain` holds, the next trip takes no branch that is `sched.exceptional`";
  let arguments = (ins I1:$plain);
  let assemblyFormat = "$plain attr-dict";
}

def Sched_BallotOp : Sched_Op<"ballot", [Sched_Reads]> {
  let summary = "A bit for each lane in which the condition holds";
  let arguments = (ins I1:$condition);
  let results = (outs I32:$result);
  let assemblyFormat = "$condition attr-dict";
}
