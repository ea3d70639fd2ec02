"""Prints a kernel with one atomic."""

import argparse

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("kind", help="that of a tt.atomic_rmw, or cas")
parser.add_argument("element")
parser.add_argument("order", nargs="?", default="relaxed")
parser.add_argument("scope", nargs="?", default="gpu")
parser.add_argument("--scalar", action="store_true")
parser.add_argument("--used", action="store_true", help="store the result")
parser.add_argument("--zero", action="store_true", help="the operand is the constant 0")
options = parser.parse_args()

POINTER = f"!tt.ptr<{options.element}>"


def shaped(element: str) -> str:
    return element if options.scalar else f"tensor<1024x{element}>"


def pointers(name: str) -> str:
    if options.scalar:
        return f"%{name}.at = tt.bitcast %{name} : {POINTER} -> {POINTER}"
    return f"""%{name}.all = tt.splat %{name} : {POINTER} -> {shaped(POINTER)}
  %{name}.at = tt.addptr %{name}.all, %i : {shaped(POINTER)}, tensor<1024xi32>"""


def kernel() -> str:
    data, places = shaped(options.element), shaped(POINTER)
    operand = f"arith.constant 0 : {data}" if options.zero else f"tt.load %y.at : {places}"
    orders = f"{options.order}, {options.scope}"
    atomic = (
        f"tt.atomic_cas {orders}, %x.at, %v, %v : ({places}, {data}, {data})"
        if options.kind == "cas"
        else f"tt.atomic_rmw {options.kind}, {orders}, %x.at, %v : ({places}, {data})"
    )
    aligned = POINTER + " {tt.divisibility = 16 : i32}"
    return f"""tt.func public @atomic(%x: {aligned}, %y: {aligned}) {{
  %i = tt.make_range {{start = 0 : i32, end = 1024 : i32}} : tensor<1024xi32>
  {pointers("x")}
  {pointers("y")}
  %v = {operand}
  %old = {atomic} -> {data}
  {f"tt.store %y.at, %old : {places}" if options.used else ""}
  tt.return
}}"""


print(kernel())
