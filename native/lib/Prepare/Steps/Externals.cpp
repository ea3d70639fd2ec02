// `tt.extern_elementwise` names functions of libdevice. Those that are plain arithmetic become
// that, and the math functions stay, for `ElementEmitter`.

#include "Dialect/TileBuilder.h"
#include "Element/MathFunctions.h"
#include "Prepare/Steps/Steps.h"

#include <cmath>

using namespace mlir;

namespace nereid {
namespace {

/// A function that is one operation on operands of one type.
struct Alias {
  llvm::StringLiteral names;
  llvm::StringLiteral operation;
  unsigned operands;
};

constexpr auto floatAliases = std::to_array<Alias>({
    {"fabs", "math.absf", 1},
    {"floor", "math.floor", 1},
    {"ceil", "math.ceil", 1},
    {"trunc", "math.trunc", 1},
    {"round", "math.round", 1},
    {"rint nearbyint", "math.roundeven", 1},
    {"sqrt fsqrt_rn dsqrt_rn", "math.sqrt", 1},
    {"frsqrt_rn", "math.rsqrt", 1},
    {"fma fma_rn fmaf_rn fmaf_ieee_rn", "math.fma", 3},
    {"copysign", "math.copysign", 2},
    {"fmax", "arith.maxnumf", 2},
    {"fmin", "arith.minnumf", 2},
    {"fdiv_rn ddiv_rn", "tt.precise_divf", 2},
    {"fast_fdivide", "arith.divf", 2},
    {"exp2", "math.exp2", 1},
    {"fast_exp", "math.exp", 1},
    {"fast_log", "math.log", 1},
    {"fast_log2", "math.log2", 1},
    {"fast_log10", "math.log10", 1},
    {"fast_sin", "math.sin", 1},
    {"fast_cos", "math.cos", 1},
    {"fast_tan", "math.tan", 1},
    {"fast_tanh", "math.tanh", 1},
    {"fast_pow", "math.powf", 2},
});

constexpr auto integerAliases = std::to_array<Alias>({
    {"abs llabs", "math.absi", 1},
    {"min llmin", "arith.minsi", 2},
    {"max llmax", "arith.maxsi", 2},
    {"umin ullmin", "arith.minui", 2},
    {"umax ullmax", "arith.maxui", 2},
    {"clz clzll", "math.ctlz", 1},
    {"popc popcll", "math.ctpop", 1},
    {"umulhi umul64hi", "tt.mulhiui", 2},
});

bool isOneOf(StringRef name, StringRef names) {
  return llvm::is_contained(llvm::split(names, ' '), name);
}

/// Builds the equivalent of one call. Each method gives null for a name that is not its own.
class ExternalCall {
public:
  explicit ExternalCall(tt::ExternElementwiseOp op)
      : b(op), in(op.getSrcs()), x(in.front()), from(getElementTypeOrSelf(x)), type(op.getType()),
        to(getElementTypeOrSelf(type)) {}

  Value build(StringRef name) {
    Value value = llvm::all_equal(in.getTypes()) ? alias(name) : Value();
    if (!value && in.size() == 1)
      value = from.isInteger() ? ofInteger(name) : ofFloat(name);
    if (!value && in.size() == 2 && from.isInteger() && llvm::all_equal(in.getTypes()))
      value = ofTwoIntegers(name);
    if (!value && in.size() == 3 && from.isInteger(32) && llvm::all_equal(in.getTypes()))
      value = ofThreeIntegers(name);
    if (!value && in.size() > 2 && !from.isInteger() && llvm::all_equal(in.getTypes()))
      value = length(name);
    if (value && to.isInteger() && getElementTypeOrSelf(value).isInteger())
      value = b.resize(value, to.getIntOrFloatBitWidth(), /*isSigned=*/false);
    return value && value.getType() == type ? value : Value();
  }

private:
  Value alias(StringRef name) {
    for (const Alias &alias : from.isInteger()
                                  ? ArrayRef(integerAliases.data(), integerAliases.size())
                                  : ArrayRef(floatAliases.data(), floatAliases.size()))
      if (isOneOf(name, alias.names) && in.size() == alias.operands)
        return b.OpBuilder::create(b.getLoc(), b.getStringAttr(alias.operation), in, x.getType())
            ->getResult(0);
    return {};
  }

  Value ofFloat(StringRef name) {
    auto versusInfinity = [&](arith::CmpFPredicate predicate) -> Value {
      return b.create<arith::CmpFOp>(predicate, b.create<math::AbsFOp>(x),
                                     b.real(x.getType(), INFINITY));
    };
    if (isOneOf(name, "isnan isnand"))
      return b.create<arith::CmpFOp>(arith::CmpFPredicate::UNO, x, x);
    if (isOneOf(name, "isinf isinfd"))
      return versusInfinity(arith::CmpFPredicate::OEQ);
    if (isOneOf(name, "finite isfinited"))
      return versusInfinity(arith::CmpFPredicate::OLT);
    if (isOneOf(name, "signbit signbitd"))
      return b.compare(arith::CmpIPredicate::slt, bitsOf(x), 0);
    if (isOneOf(name, "float_as_int float_as_uint double_as_longlong double2loint"))
      return bitsOf(x);
    if (name == "double2hiint" && from.isF64())
      return b.apply<arith::ShRUIOp>(bitsOf(x), 32);
    if (isOneOf(name, "frcp_rn drcp_rn"))
      return b.create<tt::PreciseDivFOp>(x.getType(), b.real(x.getType(), 1), x);
    if (name == "fast_exp10")
      return call("exp10", x);
    if (name == "saturate")
      return b.create<arith::MinNumFOp>(b.create<arith::MaxNumFOp>(x, b.zero(x.getType())),
                                        b.real(x.getType(), 1));
    if (name.consume_front("double2float_") && from.isF64() && to.isF32()) {
      Value nearest = b.create<arith::TruncFOp>(type, x);
      Value back = b.create<arith::ExtFOp>(x.getType(), nearest);
      return directed(name, nearest, b.create<arith::CmpFOp>(arith::CmpFPredicate::OLT, back, x),
                      b.create<arith::CmpFOp>(arith::CmpFPredicate::OGT, back, x));
    }
    return to.isInteger() ? rounded(name) : Value();
  }

  /// `float2int_rd` and its like.
  Value rounded(StringRef name) {
    if (name == "llround")
      return b.create<arith::FPToSIOp>(type, b.create<math::RoundOp>(x));
    if (name == "llrint")
      name = "float2ll_rn";
    auto [target, mode] = name.split('2').second.split('_');
    if (!isOneOf(name.split('2').first, "float double") || !isOneOf(target, "int uint ll ull") ||
        !isOneOf(mode, "rn rz ru rd"))
      return {};
    Value whole = x;
    if (mode == "rn")
      whole = b.create<math::RoundEvenOp>(x);
    else if (mode == "ru")
      whole = b.create<math::CeilOp>(x);
    else if (mode == "rd")
      whole = b.create<math::FloorOp>(x);
    if (target.starts_with("u"))
      return b.create<arith::FPToUIOp>(type, whole);
    return b.create<arith::FPToSIOp>(type, whole);
  }

  Value ofInteger(StringRef name) {
    unsigned width = from.getIntOrFloatBitWidth();
    if (isOneOf(name, "ffs ffsll"))
      return b.select(b.compare(arith::CmpIPredicate::eq, x, 0), x,
                      b.apply<arith::AddIOp>(b.create<math::CountTrailingZerosOp>(x), 1));
    if (isOneOf(name, "brev brevll")) {
      Value value = x;
      for (unsigned step = 1; step < width; step *= 2) {
        auto low = static_cast<int64_t>(~uint64_t{0} / ((uint64_t{1} << step) + 1));
        value = b.create<arith::OrIOp>(
            b.apply<arith::ShLIOp>(b.apply<arith::AndIOp>(value, low), step),
            b.apply<arith::AndIOp>(b.apply<arith::ShRUIOp>(value, step), low));
      }
      return value;
    }
    if (to.isInteger())
      return {};
    if (isOneOf(name, "int_as_float uint_as_float longlong_as_double") &&
        to.getIntOrFloatBitWidth() == width)
      return b.create<arith::BitcastOp>(type, x);
    return converted(name);
  }

  /// `int2float_rd` and its like.
  Value converted(StringRef name) {
    auto [target, mode] = name.split('2').second.split('_');
    if (!isOneOf(name.split('2').first, "int uint ll ull") || !isOneOf(target, "float double") ||
        !(to.isF32() || to.isF64()))
      return {};
    using enum arith::CmpIPredicate;
    bool isSigned = !name.starts_with("u");
    Value nearest =
        isSigned ? Value(b.create<arith::SIToFPOp>(type, x)) : b.create<arith::UIToFPOp>(type, x);
    Value back = isSigned ? Value(b.create<arith::FPToSIOp>(x.getType(), nearest))
                          : b.create<arith::FPToUIOp>(x.getType(), nearest);
    double limit = std::ldexp(isSigned ? 0.5 : 1, static_cast<int>(from.getIntOrFloatBitWidth()));
    Value saturated =
        b.create<arith::CmpFOp>(arith::CmpFPredicate::OGE, nearest, b.real(type, limit));
    return directed(
        mode, nearest, b.create<arith::CmpIOp>(isSigned ? slt : ult, back, x),
        b.create<arith::OrIOp>(saturated, b.create<arith::CmpIOp>(isSigned ? sgt : ugt, back, x)));
  }

  /// Rounds as `mode` says, given on which side of the exact value the nearest one lies.
  Value directed(StringRef mode, Value nearest, Value isLow, Value isHigh) {
    if (!isOneOf(mode, "rz ru rd"))
      return mode == "rn" ? nearest : Value();
    Value isNegative = b.compare(arith::CmpIPredicate::slt, bitsOf(nearest), 0);
    Value steps = mode == "rz"   ? b.select(isNegative, isLow, isHigh)
                  : mode == "ru" ? isLow
                                 : isHigh;
    double toward = mode == "rz" ? 0 : mode == "ru" ? INFINITY : -INFINITY;
    return b.select(steps, call("nextafter", {nearest, b.real(type, toward)}), nearest);
  }

  Value bitsOf(Value real) {
    unsigned width = getElementTypeOrSelf(real).getIntOrFloatBitWidth();
    return b.create<arith::BitcastOp>(tt::withElement(type, b.getIntegerType(width)), real);
  }

  Value call(StringRef name, ValueRange operands) {
    Type real = operands.front().getType();
    return b.create<tt::ExternElementwiseOp>(
        real, operands, libdeviceSymbol(name, getElementTypeOrSelf(real).isF64()));
  }

  Value ofTwoIntegers(StringRef name) {
    Value y = in[1];
    if (isOneOf(name, "mulhi mul64hi"))
      return b.multiplyHigh(x, y, /*isSigned=*/true);
    if (!from.isInteger(32))
      return {};
    bool isSigned = !name.starts_with("u");
    auto low24 = [&](Value value) {
      return isSigned ? b.apply<arith::ShRSIOp>(b.apply<arith::ShLIOp>(value, 8), 8)
                      : b.apply<arith::AndIOp>(value, 0xFFFFFF);
    };
    if (isOneOf(name, "mul24 umul24"))
      return b.create<arith::MulIOp>(low24(x), low24(y));
    if (name == "hiloint2double" && to.isF64())
      return b.create<arith::BitcastOp>(type, concatenated(x, y));
    if (!isOneOf(name, "hadd uhadd rhadd urhadd"))
      return {};
    Value sum = b.create<arith::AddIOp>(b.resize(x, 64, isSigned), b.resize(y, 64, isSigned));
    return b.apply<arith::ShRSIOp>(b.apply<arith::AddIOp>(sum, name.contains('r') ? 1 : 0), 1);
  }

  Value ofThreeIntegers(StringRef name) {
    Value y = in[1];
    if (isOneOf(name, "sad usad")) {
      Value isLess = b.create<arith::CmpIOp>(
          name == "sad" ? arith::CmpIPredicate::slt : arith::CmpIPredicate::ult, x, y);
      Value difference = b.create<arith::SubIOp>(b.select(isLess, y, x), b.select(isLess, x, y));
      return b.create<arith::AddIOp>(difference, in[2]);
    }
    if (name != "byte_perm")
      return {};
    Value bytes = concatenated(y, x);
    Value result = b.zero(x.getType());
    for (int place = 0; place < 4; ++place) {
      Value choice = b.apply<arith::AndIOp>(b.apply<arith::ShRUIOp>(in[2], 4 * place), 7);
      Value byte = b.create<arith::ShRUIOp>(bytes, b.resize(b.apply<arith::MulIOp>(choice, 8), 64));
      byte = b.apply<arith::AndIOp>(b.resize(byte, 32), 0xFF);
      result = b.create<arith::OrIOp>(result, b.apply<arith::ShLIOp>(byte, 8 * place));
    }
    return result;
  }

  Value concatenated(Value high, Value low) {
    return b.create<arith::OrIOp>(b.apply<arith::ShLIOp>(b.resize(high, 64), 32),
                                  b.resize(low, 64, /*isSigned=*/false));
  }

  /// `norm3d` and its like, from `hypot`, so that no square overflows.
  Value length(StringRef name) {
    bool isReciprocal = name.consume_front("r");
    if (name != "norm" + std::to_string(in.size()) + "d")
      return {};
    Value rest = in[1];
    for (Value next : in.drop_front(2))
      rest = call("hypot", {rest, next});
    return call(isReciprocal ? "rhypot" : "hypot", {x, rest});
  }

  TileBuilder b;
  ValueRange in;
  Value x;
  Type from;
  Type type;
  Type to;
};

bool isMathCall(tt::ExternElementwiseOp op, Type real) {
  std::optional<StringRef> signature = mathSignature(mathNameIn(op.getSymbol(), real.isF64()));
  auto matches = [&](char kind, Value value) {
    Type element = getElementTypeOrSelf(value);
    return kind == 'f' ? element == real : element.isInteger(32);
  };
  return signature && matches(signature->front(), op) &&
         std::ranges::equal(signature->drop_front(), llvm::to_vector(op.getSrcs()), matches);
}

LogicalResult resolveExternal(tt::ExternElementwiseOp op) {
  StringRef name = op.getSymbol();
  Type first = op.getSrcs().empty() ? Type() : getElementTypeOrSelf(op.getSrcs().front());
  bool sameShapes = llvm::all_of(op.getSrcs().getTypes(), [&](Type type) {
    return tt::maskTypeFor(type) == tt::maskTypeFor(op.getType());
  });
  if (first && sameShapes && (first.isInteger() || first.isF32() || first.isF64()) &&
      name.consume_front("__nv_")) {
    if (first.isF32())
      name.consume_back("f");
    if (Value value = ExternalCall(op).build(name)) {
      replaceOperation(op, value);
      return success();
    }
    if (!first.isInteger() && isMathCall(op, first))
      return success();
  }
  return op.emitError() << "Nereid has no function '" << op.getSymbol() << "' from ("
                        << op.getSrcs().getTypes() << ") to " << op.getType();
}

} // namespace

LogicalResult resolveExternals(tt::FuncOp kernel) {
  return failure(
      kernel.walk([](tt::ExternElementwiseOp op) -> WalkResult { return resolveExternal(op); })
          .wasInterrupted());
}

} // namespace nereid
