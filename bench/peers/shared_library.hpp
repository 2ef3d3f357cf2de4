// Peers are loaded on demand, so that one build runs wherever any of them is missing.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace stipple::bench {

/// Stays loaded until the process ends: peers keep threads and exit handlers of their own.
class shared_library {
 public:
  /// Tries each name in each of `folders`, and then on the loader's own path.
  shared_library(const std::vector<std::string>& names, std::vector<std::string> folders) {
    folders.emplace_back();
    for (const auto& folder : folders) {
      for (const auto& name : names) {
        handle_ = dlopen((folder + name).c_str(), RTLD_LAZY | RTLD_LOCAL);
        if (handle_ != nullptr) {
          return;
        }
      }
    }
    throw std::runtime_error("cannot load " + names.front());
  }

  template <class Function>
  [[nodiscard]] Function* find(const std::string& name) const {
    void* address = dlsym(handle_, name.c_str());
    if (address == nullptr) {
      throw std::runtime_error("the library has no " + name);
    }
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_ = nullptr;
};

/// The library folders under the root that an environment variable names, if it is set.
inline std::vector<std::string> folders_under(const char* variable) {
  const char* root = std::getenv(variable);
  if (root == nullptr) {
    return {};
  }
  return {std::string(root) + "/lib/", std::string(root) + "/lib64/"};
}

}  // namespace stipple::bench
