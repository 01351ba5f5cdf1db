// The first word of a mnemonic, as a value that consumers can switch on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace ptxemu::isa {

// One for each first word in the instruction table. A C++ keyword gets an underscore.
// clang-format off
#define PTXEMU_OPCODES(X) \
  X(abs) X(activemask) X(add) X(addc) X(alloca) X(and_) X(applypriority) X(atom) X(bar) X(barrier) X(bfe) X(bfi) \
  X(bfind) X(bmsk) X(bra) X(brev) X(brkpt) X(brx) X(call) X(clusterlaunchcontrol) X(clz) X(cnot) X(copysign) X(cos) \
  X(cp) X(createpolicy) X(cvt) X(cvta) X(discard) X(div) X(dp2a) X(dp4a) X(elect) X(ex2) X(exit) X(fence) X(fma) \
  X(fns) X(getctarank) X(griddepcontrol) X(isspacep) X(istypep) X(ld) X(ldmatrix) X(ldu) X(lg2) X(lop3) X(mad) \
  X(mad24) X(madc) X(mapa) X(match) X(max) X(mbarrier) X(membar) X(min) X(mma) X(mov) X(movmatrix) X(mul) X(mul24) \
  X(multimem) X(nanosleep) X(neg) X(not_) X(or_) X(pmevent) X(popc) X(prefetch) X(prefetchu) X(prmt) X(rcp) X(red) \
  X(redux) X(rem) X(ret) X(rsqrt) X(sad) X(selp) X(set) X(setmaxnreg) X(setp) X(shf) X(shfl) X(shl) X(shr) X(sin) \
  X(slct) X(sqrt) X(st) X(stackrestore) X(stacksave) X(stmatrix) X(sub) X(subc) X(suld) X(suq) X(sured) X(sust) \
  X(szext) X(tanh) X(tcgen05) X(tensormap) X(testp) X(tex) X(tld4) X(trap) X(txq) X(vabsdiff) X(vabsdiff2) \
  X(vabsdiff4) X(vadd) X(vadd2) X(vadd4) X(vavrg2) X(vavrg4) X(vmad) X(vmax) X(vmax2) X(vmax4) X(vmin) X(vmin2) \
  X(vmin4) X(vote) X(vset) X(vset2) X(vset4) X(vshl) X(vshr) X(vsub) X(vsub2) X(vsub4) X(wgmma) X(wmma) X(xor_)
// clang-format on

#define PTXEMU_ENUMERATOR(name) name,
// `step` is for the steps of machine instructions that PTX has no instruction for.
enum class Opcode : std::uint16_t { unknown, step, PTXEMU_OPCODES(PTXEMU_ENUMERATOR) };
#undef PTXEMU_ENUMERATOR

Opcode opcode_named(std::string_view word);

inline bool is_one_of(Opcode opcode, std::initializer_list<Opcode> opcodes) {
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

}  // namespace ptxemu::isa
