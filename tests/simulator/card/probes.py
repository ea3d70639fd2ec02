"""The probes whose results on a real card the simulator must reproduce.

A probe is a few lines of PTX over seeded registers, shared memory and global memory. Its text is
what the record keeps, so the replay needs nothing of this file.
docs/contributors/simulator.md has the format.
"""

from collections.abc import Iterator, Sequence

Probe = list[str]

SHARED = 1024
BARRIER = SHARED + 65536
TID, GLOBAL, MAP, WIDE, WIDE2, FIRST, FLAG, HALF, HALF2 = (f"${n}" for n in range(160, 169))
ZERO = "$159"
MBAR = f"[{ZERO}+{BARRIER}]"

# Random words, cut down by (and, or) to finite numbers of similar size.
ANY = "0xffffffff 0"
NEAR_ONE = {
    "f16": "0x8fff8fff 0x30003000",
    "bf16": "0x81ff81ff 0x3e003e00",
    "tf32": "0x81ffffff 0x3e000000",
    "f32": "0x83ffffff 0x3e000000",
    "e4m3": "0xbfbfbfbf 0",
    "e5m2": "0x8f8f8f8f 0x30303030",
    "s8": ANY,
    "u8": ANY,
    "s32": ANY,
}
DEPTH = {"f16": 16, "bf16": 16, "tf32": 8, "s8": 32, "u8": 32, "e4m3": 32, "e5m2": 32}
SWIZZLES = (0, 32, 64, 128)


def probe(name: str, threads: int, setup: Sequence[str], *code: str) -> Probe:
    return [f"probe {name}", f"threads {threads}", *setup, *(f"run {line}" for line in code)]


def registers(first: int, count: int) -> str:
    return f"{{${first}..${first + count - 1}}}"


def accumulator(element: str) -> str:
    return "s32" if element in ("s8", "u8") else "f32"


def mma(name: str, element: str, a: str, b: str, c: str) -> Probe:
    d = accumulator(element)
    return probe(
        f"mma_{element}_{name}",
        128,
        [f"fill 0 4 {c}", f"fill 4 4 {a}", f"fill 8 2 {b}"],
        f"mma.sync.aligned.m16n8k{DEPTH[element]}.row.col.{d}.{element}.{element}.{d} "
        f"{registers(10, 4)}, {registers(4, 4)}, {registers(8, 2)}, {registers(0, 4)}",
    )


def mmas() -> Iterator[Probe]:
    for element in ("f16", "bf16", "tf32", "s8", "u8"):
        usual = NEAR_ONE[element]
        yield mma("usual", element, usual, usual, NEAR_ONE[accumulator(element)])
    for element in ("f16", "bf16", "tf32"):
        usual = NEAR_ONE[element]
        tiny = "0x81ffffff 0" if element == "tf32" else "0x81ff81ff 0"
        yield mma("any_bits", element, ANY, ANY, ANY)
        yield mma("no_addend", element, usual, usual, "0 0")
        yield mma("denormal", element, tiny, usual, "0x80ffffff 0")
        yield mma("wide_range", element, "0xbfffbfff 0", "0xbfffbfff 0", "0xbfffffff 0")
        yield mma("zeros", element, "0x80008000 0", usual, "0x80000000 0")
    yield mma("negative_zeros", "f16", "0 0x80008000", "0 0x3c003c00", "0 0x80000000")
    yield mma("overflow", "bf16", "0x81ff81ff 0x5e005e00", "0x81ff81ff 0x5e005e00", "0 0")
    yield mma("wraps", "s8", ANY, ANY, "0xff 0x7fffff00")


def descriptor(start: int, leading: int, stride: int, swizzle: int) -> str:
    mode = {0: 0, 128: 1, 64: 2, 32: 3}[swizzle]
    return hex(start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | mode << 62)


def wgmma(
    name: str,
    element: str = "f16",
    *,
    n: int = 32,
    a: str | None = None,
    b: str = descriptor(8192, 16, 1024, 128),
    transposed: tuple[int, int] = (0, 0),
    scales: tuple[int, int, int] = (1, 1, 1),
    data: str | None = None,
    other: str | None = None,
) -> Probe:
    """A takes the descriptor `a`, or else is in registers. `scales` are those of D, A and B."""
    d = accumulator(element)
    operands = [registers(0, n // 2), WIDE if a else registers(128, 4), WIDE2, str(scales[0])]
    if d == "f32":
        operands += map(str, scales[1:])
    if DEPTH[element] == 16:
        operands += map(str, transposed if a else transposed[1:])
    data = data or NEAR_ONE[element]
    return probe(
        f"wgmma_{element}_{name}",
        128,
        [f"shared {data}", f"fill 0 {n // 2} {NEAR_ONE[d]}", f"fill 128 4 {data}"],
        *([f"mov.b64 {WIDE}, {a}"] if a else []),
        f"mov.b64 {WIDE2}, {b}",
        "wgmma.fence.sync.aligned",
        f"wgmma.mma_async.sync.aligned.m64n{n}k{DEPTH[element]}.{d}.{element}.{other or element} "
        + ", ".join(operands),
        "wgmma.commit_group.sync.aligned",
        "wgmma.wait_group.sync.aligned 0",
    )


def wgmmas() -> Iterator[Probe]:
    for element in DEPTH:
        yield wgmma("registers", element)
        yield wgmma("shared", element, a=descriptor(32768, 16, 512, 64), n=48)
        yield wgmma("any_bits", element, data=ANY)
        yield wgmma("overwrites", element, scales=(0, 1, 1), n=8)
    yield wgmma("negates_a", scales=(1, -1, 1))
    yield wgmma("negates_b", scales=(1, 1, -1))
    yield wgmma("times_e5m2", "e4m3", other="e5m2")
    yield wgmma("widest", "bf16", n=256)
    for swizzle in SWIZZLES:
        # The two offsets differ and leave gaps, so that a mix-up of them shows.
        for major, flag in (("k", 0), ("mn", 1)):
            for place, offset in (("start", 0), ("step_32", 32), ("step_384", 384)):
                yield wgmma(
                    f"{major}_major_{swizzle}_{place}",
                    n=128,
                    a=descriptor(SHARED + offset, 5120, 2048, swizzle),
                    b=descriptor(8192 + offset, 3072, 1024, swizzle),
                    transposed=(flag, flag),
                )
        for element in ("tf32", "s8"):
            yield wgmma(f"k_major_{swizzle}", element, b=descriptor(2048, 4096, 1024, swizzle))
    yield wgmma(
        "mn_major_part_atom", n=16, b=descriptor(8192 + 64, 0, 1024, 128), transposed=(0, 1)
    )
    yield wgmma(
        "mn_major_late_atom", n=64, b=descriptor(8192 + 64, 4096, 1024, 128), transposed=(0, 1)
    )


def matrix_moves() -> Iterator[Probe]:
    for count in (1, 2, 4):
        for turn in ("", ".trans"):
            form = f"sync.aligned.m8n8.x{count}{turn}.shared.b16"
            name = f"x{count}{turn.replace('.', '_')}"
            yield probe(
                f"ldmatrix_{name}",
                64,
                [f"shared {ANY}", "fill 4 1 0x3ff0 0x4000"],
                f"ldmatrix.{form} {registers(0, count)}, [$4+32]",
            )
            yield probe(
                f"stmatrix_{name}",
                64,
                [f"fill 0 4 {ANY}"],
                f"mad.lo.u32 $4, {TID}, 48, {SHARED}",
                f"stmatrix.{form} [$4], {registers(0, count)}",
            )


def shuffles() -> Iterator[Probe]:
    for mode in ("bfly", "idx", "up", "down"):
        yield probe(
            f"shfl_{mode}",
            64,
            [f"fill 0 2 {ANY}"],
            *(
                f"shfl.sync.{mode}.b32 ${2 + i}, $0, $1, {clamp}, -1"
                for i, clamp in enumerate(("31", "0", "0x181f", "0x1000", "7"))
            ),
        )
    yield probe("elect", 64, [], f"elect.sync $0|{FLAG}, -1", f"@{FLAG} mov.b32 $1, 7")


def copies() -> Iterator[Probe]:
    setup = [f"shared {ANY}", f"global {ANY}"]
    places = [f"mad.lo.u32 $0, {TID}, 48, {SHARED}", f"mad.wide.u32 {WIDE}, {TID}, 32, {GLOBAL}"]
    for cache, size in (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)):
        copy = f"cp.async.{cache}.shared.global"
        yield probe(
            f"cp_async_{cache}_{size}",
            128,
            [*setup, f"fill 1 1 {size - 1} 0"],
            *places,
            f"{copy} [$0], [{WIDE}], {size}, $1",
            f"{copy} [$0+16], [{WIDE}+16], {size}",
            "cp.async.commit_group",
            "cp.async.wait_group 0",
        )
    for name, arrivals in (("noinc", [".noinc"]), ("inc", ["", None])):
        yield probe(
            f"cp_async_mbarrier_{name}",
            64,
            setup,
            *places,
            f"@{FIRST} mbarrier.init.shared::cta.b64 {MBAR}, 64",
            "bar.sync 0",
            f"cp.async.cg.shared.global [$0], [{WIDE}], 16",
            *(
                f"mbarrier.arrive.shared::cta.b64 _, {MBAR}"
                if form is None
                else f"cp.async.mbarrier.arrive{form}.shared::cta.b64 {MBAR}"
                for form in arrivals
            ),
            f"mbarrier.try_wait.parity.shared::cta.b64 {FLAG}, {MBAR}, 0",
            f"ld.shared.v4.b32 {registers(4, 4)}, [{ZERO}+{SHARED + 48 * 63}]",
        )


def tensor_map(
    sizes: Sequence[int],
    strides: Sequence[int],
    box: Sequence[int],
    element: int = 2,
    swizzle: int = 0,
    offset: int = 0,
) -> str:
    fields = (element, swizzle, offset, len(sizes), *sizes, *strides, *box)
    return "map " + " ".join(map(str, fields))


def tensor_copy(name: str, mapping: str, start: Sequence[int], at: int = SHARED) -> Iterator[Probe]:
    fields = [int(field) for field in mapping.split()[1:]]
    size = fields[0]
    for extent in fields[-len(start) :]:
        size *= extent
    setup = [f"shared {ANY}", f"global {ANY}", mapping]
    copy = f"@{FIRST} cp.async.bulk.tensor.{len(start)}d"
    tile = f"[{MAP}, {{{', '.join(map(str, start))}}}]"
    yield probe(
        f"tma_load_{name}",
        32,
        setup,
        f"@{FIRST} mbarrier.init.shared::cta.b64 {MBAR}, 1",
        "fence.proxy.async",
        "bar.sync 0",
        f"@{FIRST} mbarrier.arrive.expect_tx.shared::cta.b64 _, {MBAR}, {size}",
        f"{copy}.shared::cluster.global.mbarrier::complete_tx::bytes [{ZERO}+{at}], {tile}, {MBAR}",
        f"mbarrier.try_wait.parity.shared::cta.b64 {FLAG}, {MBAR}, 0",
    )
    yield probe(
        f"tma_store_{name}",
        32,
        setup,
        f"{copy}.global.shared::cta.bulk_group {tile}, [{ZERO}+{at}]",
        "cp.async.bulk.commit_group",
        "cp.async.bulk.wait_group 0",
    )


def tensor_copies() -> Iterator[Probe]:
    for swizzle in SWIZZLES:
        plain = tensor_map([200, 50], [512], [(swizzle or 48) // 2, 24], 2, swizzle)
        yield from tensor_copy(f"swizzle_{swizzle}", plain, [8, 3])
        yield from tensor_copy(f"swizzle_{swizzle}_mid_atom", plain, [8, 3], SHARED + 384)
        yield from tensor_copy(f"swizzle_{swizzle}_edge", plain, [192, 40])
        narrow = tensor_map([200, 50], [512], [8, 24], 2, swizzle)
        yield from tensor_copy(f"swizzle_{swizzle}_narrow", narrow, [8, 3])
    for element in (1, 2, 4, 8):
        ragged = tensor_map([131, 20], [2048], [128 // element, 8], element, 128)
        yield from tensor_copy(f"ragged_{element}", ragged, [128, 15])
    plain = tensor_map([200, 50], [512], [64, 16], 2, 128)
    yield from tensor_copy("negative_column", plain, [-8, 3])
    yield from tensor_copy("negative_row", plain, [8, -3])
    yield from tensor_copy("wholly_outside", plain, [256, 3])
    yield from tensor_copy("column_off_by_2_bytes", plain, [1, 3])
    yield from tensor_copy("column_off_by_8_bytes", plain, [4, 3])
    yield from tensor_copy("shared_off_by_64_bytes", plain, [8, 3], SHARED + 64)
    unswizzled = tensor_map([200, 50], [512], [64, 16])
    yield from tensor_copy("unswizzled_column_off_by_2_bytes", unswizzled, [1, 3])
    yield from tensor_copy("1d", tensor_map([1000], [], [128]), [896])
    yield from tensor_copy("3d", tensor_map([64, 10, 7], [256, 4096], [32, 4, 3], 2, 64), [8, 7, 5])
    # A window that slides over memory: the last dimension counts 16-byte steps from the base.
    for bits, before in ((31, 4096), (32, 4096), (31, 2**34), (32, 2**35 - 65536)):
        window = tensor_map([64, 32, 2**bits], [512, 16], [64, 32, 1], 2, 128, -before)
        yield from tensor_copy(f"window_{bits}_{before}", window, [16, 5, (before + 48) // 16])
    window = tensor_map([61, 32, 2**31], [512, 16], [64, 32, 1], 2, 128, -4096)
    yield from tensor_copy("window_before_buffer", window, [16, 5, (4096 - 5 * 512 - 32) // 16])
    yield from tensor_copy("window_column_off_by_6_bytes", window, [3, 5, 300])


def encodings() -> Iterator[Probe]:
    maps = {
        "address_8": tensor_map([64, 8], [128], [64, 8], offset=8),
        "address_16_swizzled": tensor_map([64, 8], [128], [64, 8], swizzle=128, offset=16),
        "size_0": tensor_map([64, 0], [128], [64, 8]),
        "size_2_32": tensor_map([64, 2**32], [128], [64, 8]),
        "size_over_2_32": tensor_map([64, 2**32 + 1], [128], [64, 8]),
        "stride_0": tensor_map([64, 8], [0], [64, 8]),
        "stride_under_row": tensor_map([64, 8], [16], [64, 8]),
        "stride_136": tensor_map([64, 8], [136], [64, 8]),
        "stride_under_2_40": tensor_map([64, 8], [2**40 - 16], [64, 8]),
        "stride_2_40": tensor_map([64, 8], [2**40], [64, 8]),
        "box_0": tensor_map([64, 8], [128], [64, 0]),
        "box_256": tensor_map([64, 8], [128], [256, 256]),
        "box_257": tensor_map([64, 8], [128], [64, 257]),
        "box_row_24_bytes": tensor_map([64, 8], [128], [12, 8]),
        "box_row_over_swizzle": tensor_map([64, 8], [128], [64, 8], swizzle=64),
        "box_227_kib": tensor_map([64, 8], [256], [256, 227], 4),
        "box_228_kib": tensor_map([64, 8], [256], [256, 228], 4),
        "box_229_kib": tensor_map([64, 8], [256], [256, 229], 4),
    }
    for name, mapping in maps.items():
        yield probe(f"encode_{name}", 32, [mapping])


def scalars() -> Iterator[Probe]:
    wide = [f"mov.b64 {WIDE}, {{$0, $1}}", f"mov.b64 {WIDE2}, {{$2, $3}}"]
    from_wide = f"mov.b64 {{$4, $5}}, {WIDE}"
    halves = f"mov.b32 {{{HALF}, {HALF2}}}, $0"
    from_halves = f"mov.b32 $4, {{{HALF}, {HALF2}}}"
    forms: list[list[str]] = [
        ["prmt.b32 $4, $0, $1, $2"],
        ["lop3.b32 $4, $0, $1, $2, 0x6a"],
        ["mad.lo.cc.u32 $4, $0, $1, $2", "madc.hi.cc.u32 $5, $0, $1, $3", "addc.u32 $6, $0, 0"],
        ["sub.cc.u32 $4, $0, $1", "subc.cc.u32 $5, $2, $3", "subc.u32 $6, $0, 0"],
        ["mul.hi.s32 $4, $0, $1"],
        ["cvt.rna.tf32.f32 $4, $0"],
        *([f"cvt.{r}i.{t}.f32 $4, $0"] for r in ("rn", "rm") for t in ("s32", "u32")),
        *([f"cvt.{r}.f32.s32 $4, $0"] for r in ("rz", "rp")),
        *([f"cvt.rn.{t}x2.f32 $4, $0, $1"] for t in ("f16", "bf16")),
        *([f"{op}.{r}.f32 $4, $0, $1"] for op in ("add", "mul", "div") for r in ("rz", "rm")),
        *([f"fma.{r}.f32 $4, $0, $1, $2"] for r in ("rz", "rp.ftz")),
        *([f"fma.rn.{t}x2 $4, $0, $1, $2"] for t in ("f16", "bf16")),
        *([f"sub.{t}x2 $4, $0, $1"] for t in ("f16", "bf16")),
        *([f"{op}.f32 $4, $0, $1"] for op in ("min", "max.NaN")),
    ]
    cases = {"_".join(line.split()[0] for line in code): code for code in forms}
    for eight in ("e4m3x2", "e5m2x2"):
        cases[f"cvt_to_{eight}"] = [
            halves,
            f"cvt.rn.satfinite.{eight}.f32 {HALF}, $0, $1",
            from_halves,
        ]
        cases[f"cvt_from_{eight}"] = [halves, f"cvt.rn.f16x2.{eight} $4, {HALF}"]
    cases["cvt_s64_f64"] = [*wide, f"cvt.rni.s64.f64 {WIDE}, {WIDE2}", from_wide]
    cases["cvt_s32_f64"] = [*wide, f"cvt.rzi.s32.f64 $4, {WIDE2}"]
    for name, code in cases.items():
        yield probe(name.replace(".", "_"), 512, [f"fill 0 4 {ANY}"], *code)

    place = f"mad.wide.u32 {WIDE2}, {TID}, 8, {GLOBAL}"
    for name, data in (("any_bits", ANY), ("denormal", "0x80ff83ff 0")):
        setup = [f"global {data}", f"fill 0 2 {data}"]
        atom = "atom.global.gpu.relaxed"
        yield probe(f"atom_f32_{name}", 512, setup, place, f"{atom}.add.f32 $4, [{WIDE2}], $0")
        for half in ("f16", "bf16"):
            add = f"{atom}.add.noftz.{half} {HALF}, [{WIDE2}], {HALF2}"
            yield probe(f"atom_{half}_{name}", 512, setup, place, halves, add, from_halves)
    yield probe(
        "atom_integers",
        64,
        [f"global {ANY}", f"fill 0 8 {ANY}"],
        place,
        *(
            f"atom.global.{form} ${i}, [{WIDE2}], ${i}"
            for i, form in enumerate(
                ("add.u32", "min.s32", "max.u32", "and.b32", "or.b32", "xor.b32", "exch.b32")
            )
        ),
        f"atom.global.cas.b32 $7, [{WIDE2}], $7, $0",
    )


def every_probe() -> list[Probe]:
    groups = (mmas, wgmmas, matrix_moves, shuffles, copies, scalars, encodings, tensor_copies)
    return [each for group in groups for each in group()]
