#include "cuda/core/graphs/user_object.h"

#include <climits>
#include <unordered_map>

#include "cuda/core/device.h"

namespace ptxemu::cuda {
namespace {

std::unordered_map<CUuserObject, std::weak_ptr<UserObject>>& lasting_objects() {
  static std::unordered_map<CUuserObject, std::weak_ptr<UserObject>> objects;
  return objects;
}

void check_count(unsigned count) { require(count > 0 && count <= INT_MAX); }

}  // namespace

std::shared_ptr<UserObject> UserObject::create(HostCall destroy) {
  auto object = std::make_shared<UserObject>(destroy);
  lasting_objects()[object->handle()] = object;
  return object;
}

std::shared_ptr<UserObject> UserObject::of(CUuserObject handle) {
  require(lasting_objects().contains(handle));
  return lasting_objects().at(handle).lock();
}

UserObject::~UserObject() {
  lasting_objects().erase(handle());
  call_later(destroy_);
}

void UserObjectReferences::retain(const std::shared_ptr<UserObject>& object, unsigned count) {
  check_count(count);
  counts_[object] += count;
}

void UserObjectReferences::retain_all(const UserObjectReferences& others) {
  for (const auto& [object, count] : others.counts_) counts_[object] += count;
}

void UserObjectReferences::release(const std::shared_ptr<UserObject>& object, unsigned count) {
  check_count(count);
  const auto held = counts_.find(object);
  require(held != counts_.end() && held->second >= count);
  held->second -= count;
  if (held->second == 0) counts_.erase(held);
}

}  // namespace ptxemu::cuda
