#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/time.h"
#include "record/job.h"

namespace patlab::guest {

// A machine on which workloads may do harm.
class Machine {
 public:
  virtual ~Machine() = default;

  // Records the job into `trace_dir`, which it creates. Whatever goes wrong with the machine or the workload
  // is a broken take, and the next job gets a fresh start. Throws Interrupted.
  virtual record::Take take(const record::Job& job, const std::filesystem::path& trace_dir) = 0;

  // "Linux 6.1.0-61-cloud-amd64, 2 CPUs, QEMU 10.0.2 (emulated)"
  virtual std::string description() = 0;
};

// Told of each slow step as it begins, from any thread but one at a time: "building LTTng's modules".
using Progress = std::function<void(std::string_view step)>;

// The series of Debian's kernels that a guest can run. The first is the default.
inline constexpr std::array kDebianKernels{"6.1", "6.12"};

struct GuestOptions {
  std::string kernel;  // One of those, or a folder in which a kernel was built.
  int cpus = 2;
  int memory_mb = 768;
  Nanos boot_deadline = 90 * kSecond;
  std::string kernel_arguments;  // Added to the kernel's command line.
  Progress progress;
};

// Both call catch_interrupts(), and are to be used from the thread that opened them.

// Assembles what the cache lacks, or throws. The guest boots at the first take.
std::unique_ptr<Machine> open_guest(const GuestOptions& options);

// The running kernel. Throws unless its owner has created /etc/patlab-disposable.
std::unique_ptr<Machine> open_here(const Progress& progress = {});

}  // namespace patlab::guest
