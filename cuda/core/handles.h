// The objects of one kind that the program has handles to. A handle is its object's address, and is checked before use.
#pragma once

#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cuda/core/error.h"

namespace ptxemu::cuda {

template <class Object, class Handle, CUresult Invalid = CUDA_ERROR_INVALID_HANDLE>
class Handles {
 public:
  static Handle handle_of(Object* object) { return reinterpret_cast<Handle>(object); }

  Handle add(std::shared_ptr<Object> object) {
    const Handle handle = handle_of(object.get());
    objects_[handle] = std::move(object);
    return handle;
  }

  // Null if there is none.
  std::shared_ptr<Object> find(Handle handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }
  std::shared_ptr<Object> at(Handle handle) const {
    std::shared_ptr<Object> object = find(handle);
    require(object != nullptr, Invalid);
    return object;
  }
  std::vector<std::shared_ptr<Object>> all() const {
    std::vector<std::shared_ptr<Object>> objects;
    for (const auto& entry : objects_) objects.push_back(entry.second);
    return objects;
  }

  // The object is destroyed after it has left the table, so its destructor may remove others.
  void remove(Object* object) { objects_.extract(handle_of(object)); }

 private:
  std::unordered_map<Handle, std::shared_ptr<Object>> objects_;
};

}  // namespace ptxemu::cuda
