"""Prints a small kernel with no dot: streams.py NAME SIZE..."""

import sys


class Kernel:
    """Writes `tt` on tiles of one shape. Values are their names."""

    def __init__(self, *shape: int) -> None:
        self.shape = shape
        self.lines: list[str] = []

    def tile(self, element: str, shape: list[int] | None = None) -> str:
        return f"tensor<{'x'.join(map(str, shape or self.shape))}x{element}>"

    def let(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def spread(self, value: str | int) -> str:
        if isinstance(value, int):
            return self.let(f"arith.constant dense<{value}> : {self.tile('i32')}")
        scalar = value in ("%n", "%pid", "%i")
        return self.let(f"tt.splat {value} : i32 -> {self.tile('i32')}") if scalar else value

    def apply(self, name: str, a: str, b: str | int) -> str:
        return self.let(f"arith.{name} {self.spread(a)}, {self.spread(b)} : {self.tile('i32')}")

    def index(self, axis: int = 0) -> str:
        size = self.shape[axis]
        line = self.tile("i32", [size])
        value = self.let(f"tt.make_range {{start = 0 : i32, end = {size} : i32}} : {line}")
        if len(self.shape) == 1:
            return value
        thin = self.tile("i32", [size, 1] if axis == 0 else [1, size])
        value = self.let(f"tt.expand_dims {value} {{axis = {1 - axis} : i32}} : {line} -> {thin}")
        return self.let(f"tt.broadcast {value} : {thin} -> {self.tile('i32')}")

    def linear(self, a: str, factor: str | int, b: str) -> str:
        return self.apply("addi", self.apply("muli", a, factor), b)

    def flat(self) -> str:
        return self.linear("%pid", self.shape[0], self.index())

    def place(self, argument: str, offset: str) -> tuple[str, str]:
        pointer = "!tt.ptr<i32>" if argument == "%keys" else "!tt.ptr<f32>"
        tile = self.tile(pointer)
        start = self.let(f"tt.splat {argument} : {pointer} -> {tile}")
        return self.let(f"tt.addptr {start}, {offset} : {tile}, {self.tile('i32')}"), tile

    def load(self, argument: str, offset: str, *mask: str) -> str:
        place, tile = self.place(argument, offset)
        return self.let(f"tt.load {', '.join([place, *mask])} : {tile}")

    def store(self, offset: str, value: str) -> None:
        place, tile = self.place("%to", offset)
        self.lines.append(f"tt.store {place}, {value} : {tile}")

    def total(self, value: str, axis: int, result: str) -> str:
        body = "^bb0(%a: f32, %b: f32): %c = arith.addf %a, %b : f32 tt.reduce.return %c : f32"
        kind = f"({self.tile('f32')}) -> {result}"
        return self.let(f'"tt.reduce"({value}) <{{axis = {axis} : i32}}> ({{ {body} }}) : {kind}')

    def begin_loop(self, stride: int = 1) -> None:
        first, step = (self.let(f"arith.constant {value} : i32") for value in (0, stride))
        self.lines.append(f"scf.for %i = {first} to %n step {step} : i32 {{")

    def end_loop(self) -> None:
        self.lines.append("}")


def flattened(k: Kernel) -> None:
    i = k.flat()
    offset = k.linear(k.apply("divsi", i, "%n"), 4096, k.apply("remsi", i, "%n"))
    k.store(i, k.load("%from", offset))


def channels(k: Kernel) -> None:
    k.store(k.flat(), k.load("%from", k.apply("divsi", k.flat(), 3136)))


def table(k: Kernel) -> None:
    angle = k.load("%from", k.apply("remsi", k.flat(), 32))
    sine = k.let(f"math.sin {angle} : {k.tile('f32')}")
    k.store(k.flat(), k.let(f"arith.mulf {sine}, {k.load('%to', k.flat())} : {k.tile('f32')}"))


def gather(k: Kernel) -> None:
    k.store(k.flat(), k.load("%from", k.load("%keys", k.flat())))


def wide_gather(k: Kernel) -> None:
    """Its offsets need 64 bits."""
    ints, longs, pointers = k.tile("i32"), k.tile("i64"), k.tile("!tt.ptr<f32>")
    key = k.let(f"arith.extsi {k.load('%keys', k.flat())} : {ints} to {longs}")
    offset = k.let(f"arith.muli {key}, {key} : {longs}")
    start = k.let(f"tt.splat %from : !tt.ptr<f32> -> {pointers}")
    place = k.let(f"tt.addptr {start}, {offset} : {pointers}, {longs}")
    k.store(k.flat(), k.let(f"tt.load {place} : {pointers}"))


def scatter(k: Kernel) -> None:
    k.store(k.load("%keys", k.flat()), k.load("%from", k.flat()))


def whole_part(k: Kernel) -> None:
    whole = k.let(f"arith.fptosi {k.load('%from', k.flat())} : {k.tile('f32')} to {k.tile('i64')}")
    k.store(k.flat(), k.let(f"arith.sitofp {whole} : {k.tile('i64')} to {k.tile('f32')}"))


def strided(k: Kernel) -> None:
    k.store(k.flat(), k.load("%from", k.apply("muli", k.flat(), "%n")))


def resized(k: Kernel) -> None:
    ints, floats = k.tile("i32"), k.tile("f32")
    place = k.let(f"arith.sitofp {k.flat()} : {ints} to {floats}")
    place = k.let(
        f"arith.mulf {place}, {k.let(f'arith.constant dense<1.5> : {floats}')} : {floats}"
    )
    k.store(k.flat(), k.load("%from", k.let(f"arith.fptosi {place} : {floats} to {ints}")))


def sine_of_gather(k: Kernel) -> None:
    found = k.load("%from", k.load("%keys", k.flat()))
    k.store(k.flat(), k.let(f"math.sin {found} : {k.tile('f32')}"))


def blocks(k: Kernel) -> None:
    """Stores whole blocks of rows, from a row that may be any."""
    k.begin_loop(k.shape[0])
    row = k.apply("addi", k.apply("addi", "%i", "%pid"), k.index(0))
    offset = k.linear(row, k.shape[1], k.index(1))
    k.store(offset, k.load("%from", offset))
    k.end_loop()


def stencil(k: Kernel) -> None:
    """Three taps that share their row and their plane."""
    row, plane = (k.apply("muli", k.apply("divsi", k.flat(), size), 999) for size in (40, 1600))
    for tap in range(3):
        column = k.apply("remsi", k.apply("addi", k.flat(), tap + 1), 40)
        offset = k.apply("addi", k.apply("addi", column, row), plane)
        k.store(k.flat(), k.load("%from", offset))


def running_sums(k: Kernel) -> None:
    body = "^bb0(%a: f32, %b: f32): %c = arith.addf %a, %b : f32 tt.scan.return %c : f32"
    values, tile = k.load("%from", k.flat()), k.tile("f32")
    scan = f'"tt.scan"({values}) <{{axis = 0 : i32, reverse = false}}> ({{ {body} }})'
    k.store(k.flat(), k.let(f"{scan} : ({tile}) -> {tile}"))


def centred(k: Kernel) -> None:
    """Keeps four tiles while it takes the mean of one."""
    floats = k.tile("f32")
    tiles = [k.load("%from", k.apply("addi", k.flat(), 1 << 20 + i)) for i in range(4)]
    count = k.let("arith.sitofp %n : i32 to f32")
    mean = k.let(f"arith.divf {k.total(tiles[0], 0, 'f32')}, {count} : f32")
    value = k.let(f"tt.splat {mean} : f32 -> {floats}")
    for tile in tiles:
        value = k.let(f"arith.subf {tile}, {value} : {floats}")
    k.store(k.flat(), value)


def search(k: Kernel) -> None:
    """Doubles a loaded index three times, in a loop that only constants control."""
    tile = k.tile("i32")
    first = k.apply("andi", k.load("%keys", k.flat()), 7)
    zero, one, three = (k.let(f"arith.constant {value} : i32") for value in (0, 1, 3))
    state = f"({tile}, i32)"
    last = k.let(f"""scf.while (%x = {first}, %j = {zero}) : {state} -> {state} {{
        %more = arith.cmpi slt, %j, {three} : i32
        scf.condition(%more) %x, %j : {tile}, i32
      }} do {{ ^bb0(%y: {tile}, %k: i32):
        %double = arith.addi %y, %y : {tile}
        %next = arith.addi %k, {one} : i32
        scf.yield %double, %next : {tile}, i32
      }}""")
    k.lines[-1] = k.lines[-1].replace(last, last + ":2", 1)
    k.store(k.flat(), k.load("%from", last + "#0"))


def noise(k: Kernel) -> None:
    bits = k.flat()
    for _ in range(10):
        bits = k.apply("xori", k.apply("muli", bits, 69069), k.apply("shrui", bits, 7))
    k.store(k.flat(), k.let(f"arith.sitofp {bits} : {k.tile('i32')} to {k.tile('f32')}"))


def transpose(k: Kernel) -> None:
    row, column = k.index(0), k.index(1)
    k.store(k.linear(column, "%n", row), k.load("%from", k.linear(row, "%n", column)))


def row_sums(k: Kernel) -> None:
    rows = k.shape[0]
    sums = k.total(
        k.load("%from", k.linear(k.index(0), "%n", k.index(1))), 1, k.tile("f32", [rows])
    )
    k.shape = (rows,)
    k.store(k.index(), sums)


def rows(k: Kernel) -> None:
    k.begin_loop()
    offset = k.linear("%i", k.shape[0], k.index())
    total = k.total(k.load("%from", offset), 0, "f32")
    k.store(offset, k.let(f"tt.splat {total} : f32 -> {k.tile('f32')}"))
    k.end_loop()


def waves(k: Kernel) -> None:
    k.begin_loop()
    offset = k.linear("%i", k.shape[0], k.index())
    total = k.total(k.let(f"math.sin {k.load('%from', offset)} : {k.tile('f32')}"), 0, "f32")
    k.store(offset, k.let(f"tt.splat {total} : f32 -> {k.tile('f32')}"))
    k.end_loop()


def cut_rows(k: Kernel) -> None:
    """Each trip takes one row, which is shorter than the tile."""
    inside = k.apply("cmpi slt,", k.index(), 1001)
    k.begin_loop()
    offset = k.linear("%i", 1001, k.index())
    k.store(offset, k.load("%from", offset, inside))
    k.end_loop()


def total_after_loop(k: Kernel) -> None:
    k.begin_loop()
    k.store(k.index(), k.load("%from", k.linear("%i", k.shape[0], k.index())))
    k.end_loop()
    total = k.total(k.load("%to", k.index()), 0, "f32")
    k.store(k.index(), k.let(f"tt.splat {total} : f32 -> {k.tile('f32')}"))


def waiting(k: Kernel) -> None:
    """Takes a lock, and then a sum."""
    zero, one = (k.let(f"arith.constant {value} : i32") for value in (0, 1))
    k.lines.append(f"""scf.while : () -> () {{
        %old = tt.atomic_cas acq_rel, gpu, %keys, {zero}, {one} : (!tt.ptr<i32>, i32, i32) -> i32
        %taken = arith.cmpi ne, %old, {zero} : i32
        scf.condition(%taken)
      }} do {{ scf.yield }}""")
    running_sums(k)


def short_rows(k: Kernel) -> None:
    """Each trip sums rows that fit into a warp."""
    shape = k.shape
    k.begin_loop(shape[0])
    offset = k.linear(k.apply("addi", "%i", k.index(0)), shape[1], k.index(1))
    parts = k.load("%from", offset), k.load("%from", k.apply("addi", offset, 1 << 20))
    products = k.let(f"arith.mulf {parts[0]}, {parts[1]} : {k.tile('f32')}")
    sums = k.total(products, 1, k.tile("f32", [shape[0]]))
    k.shape = shape[:1]
    k.store(k.apply("addi", "%i", k.index()), sums)
    k.end_loop()


def twice(k: Kernel) -> None:
    rows(k)
    rows(k)


kernel = Kernel(*map(int, sys.argv[2:]))
globals()[sys.argv[1]](kernel)
aligned = "{tt.divisibility = 16 : i32}"
print(f"tt.func public @stream(%from: !tt.ptr<f32> {aligned}, %to: !tt.ptr<f32> {aligned},")
print(f"    %keys: !tt.ptr<i32> {aligned}, %n: i32 {aligned}) {{")
print("%pid = tt.get_program_id x : i32", *kernel.lines, "tt.return }", sep="\n")
