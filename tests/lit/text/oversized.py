"""Prints a kernel of some size, in one of the directions in which the compiler has a limit."""

import sys
from collections.abc import Callable

STORE = "tt.store %p, %x : !tt.ptr<i32>\n"


def kernel(body: str, name: str = "public @k", more: str = "") -> str:
    return f"tt.func {name}(%p: !tt.ptr<i32>, %x: i32, %c: i1{more}) {{\n{body}\ntt.return\n}}\n"


def calls(depth: int, breadth: int) -> str:
    def call(level: int) -> str:
        return f"tt.call @f{level}(%p, %x, %c) : (!tt.ptr<i32>, i32, i1) -> ()\n"

    helpers = (kernel(call(i) * breadth, f"private @f{i + 1}") for i in range(depth))
    return kernel(STORE, "private @f0") + "".join(helpers) + kernel(call(depth))


def chain(count: int) -> str:
    steps = (f"%x{i + 1} = arith.muli %x{i}, %x{i} : i32\n" for i in range(count))
    return kernel("".join(steps) + STORE.replace("%x", f"%x{count}"), more=", %x0: i32")


def locations(count: int) -> str:
    links = (f'#l{i + 1} = loc("name"(#l{i}))\n' for i in range(count))
    return "#l0 = loc(unknown)\n" + "".join(links) + kernel(f"{STORE} loc(#l{count})")


def aliases(count: int) -> str:
    links = (f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(count))
    return "#a0 = 0\n" + "".join(links) + kernel("")


def blocks(count: int) -> str:
    steps = (f"cf.cond_br %c, ^b{i}, ^end\n^b{i}:\n{STORE}" for i in range(count - 2))
    return kernel("".join(steps) + "cf.br ^end\n^end:")


def unrolled(count: int) -> str:
    tile, pointers = "tensor<65536xi32>", "tensor<65536x!tt.ptr<i32>>"
    steps = (f"%t{i + 1} = arith.muli %t{i}, %t{i} : {tile}\n" for i in range(count))
    return kernel(
        f"%t0 = tt.make_range {{start = 0 : i32, end = 65536 : i32}} : {tile}\n"
        f"%ps = tt.splat %p : !tt.ptr<i32> -> {pointers}\n"
        f"%at = tt.addptr %ps, %t0 : {pointers}, {tile}\n"
        f"{''.join(steps)}tt.store %at, %t{count} : {pointers}"
    )


def branches(count: int) -> str:
    steps = (
        f"%n{i} = arith.constant {i} : i32\n%c{i} = arith.cmpi sgt, %x, %n{i} : i32\n"
        f"scf.if %c{i} {{\n{STORE}}}\n"
        for i in range(count)
    )
    return kernel("".join(steps))


SHAPES: dict[str, Callable[[int], str]] = {
    "bytes": lambda n: kernel("").ljust(n - 1),
    "regions": lambda n: kernel("scf.if %c {\n" * n + STORE + "}\n" * n),
    "calls": lambda n: calls(n, 1),
    "doubling": lambda n: calls(n, 2),
    "operations": chain,
    "branches": branches,
    "locations": locations,
    "aliases": aliases,
    "blocks": blocks,
    "unrolled": unrolled,
    "elements": lambda n: kernel(f"%t = tt.splat %x : i32 -> tensor<{n}xi32>"),
    "rank": lambda n: kernel(f"%t = tt.splat %x : i32 -> tensor<{'1x' * n}i32>"),
    "listed": lambda n: kernel(f"%t = arith.constant dense<{list(range(n))}> : tensor<{n}xi32>"),
    "parameters": lambda n: kernel("", more="".join(f", %a{i}: i32" for i in range(n - 3))),
}

print(SHAPES[sys.argv[1]](int(sys.argv[2])))
