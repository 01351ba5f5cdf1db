// What the dynamic loader calls in each process under `exec`. See rtld-audit(7).
#include <link.h>

#include <algorithm>

#include "cuda/auditor/keep_ptx.h"
#include "cuda/auditor/redirection.h"

using namespace ptxemu::cuda::auditor;

#pragma GCC visibility push(default)
extern "C" {

unsigned la_version(unsigned version) { return std::min<unsigned>(version, LAV_CURRENT); }

unsigned la_objopen(link_map* object, Lmid_t space, std::uintptr_t*) {
  if (space == LM_ID_BASE) redirect_calls_in(*object);
  return is_compiler(object->l_name) ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

std::uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned, std::uintptr_t*, std::uintptr_t*, unsigned*,
                            const char* name) {
  return bind_keeping_ptx(name, symbol->st_value);
}

}  // extern "C"
#pragma GCC visibility pop
