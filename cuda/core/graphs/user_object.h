// A user object: a resource of the program's, which graphs keep alive by reference counting.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "cuda/core/work/operation.h"

namespace ptxemu::cuda {

class UserObject {
 public:
  // It lasts as long as references to it are held.
  static std::shared_ptr<UserObject> create(HostCall destroy);
  // Throws unless the handle is that of a live object.
  static std::shared_ptr<UserObject> of(CUuserObject handle);

  explicit UserObject(HostCall destroy) : destroy_(destroy) {}
  UserObject(const UserObject&) = delete;
  ~UserObject();

  CUuserObject handle() { return reinterpret_cast<CUuserObject>(this); }

 private:
  HostCall destroy_;
};

// The references that one owner holds. An owner is the program, a graph, or a launch.
class UserObjectReferences {
 public:
  bool empty() const { return counts_.empty(); }
  void retain(const std::shared_ptr<UserObject>& object, unsigned count);
  void retain_all(const UserObjectReferences& others);
  // Throws if the owner holds fewer than `count`.
  void release(const std::shared_ptr<UserObject>& object, unsigned count);

 private:
  std::map<std::shared_ptr<UserObject>, std::uint64_t> counts_;
};

}  // namespace ptxemu::cuda
