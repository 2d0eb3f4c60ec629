#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/stage.h"

namespace patlab::workloads {

// A cgroup with one controller, which lasts as long as the case. The oracle has to need the program rmdir.
class Cgroup {
 public:
  Cgroup(Stage& stage, const std::string& controller);
  // One that may use no swap.
  static Cgroup with_memory_limit(Stage& stage, std::size_t bytes);

  void set(std::string_view file, const std::string& value) const;
  // Moves the actor's whole process.
  void add(const Actor& actor) const;
  // From a file such as cpu.stat.
  std::int64_t counter(std::string_view file, std::string_view key) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace patlab::workloads
