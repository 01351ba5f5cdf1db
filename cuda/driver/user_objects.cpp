// The calls about user objects.
#include <climits>

#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

UserObjectReferences& programs_references() {
  static UserObjectReferences references;
  return references;
}

}  // namespace

CUresult cuUserObjectCreate(CUuserObject* handle, void* data, CUhostFn destroy, unsigned count, unsigned flags) {
  return answer(handle, [&] {
    require(destroy != nullptr && count > 0 && count <= INT_MAX && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    const std::shared_ptr<UserObject> object = UserObject::create({destroy, data});
    programs_references().retain(object, count);
    return object->handle();
  });
}

CUresult cuUserObjectRetain(CUuserObject object, unsigned count) {
  return call([&] { programs_references().retain(UserObject::of(object), count); });
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  return call([&] { programs_references().release(UserObject::of(object), count); });
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject handle, unsigned count, unsigned flags) {
  return call([&] {
    check_flags(flags, CU_GRAPH_USER_OBJECT_MOVE);
    UserObjectReferences& references = device().graphs.at(graph)->user_objects;
    const std::shared_ptr<UserObject> object = UserObject::of(handle);
    if (flags == CU_GRAPH_USER_OBJECT_MOVE) programs_references().release(object, count);
    references.retain(object, count);
  });
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  return call([&] { device().graphs.at(graph)->user_objects.release(UserObject::of(object), count); });
}
