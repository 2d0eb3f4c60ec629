// Fills the guest's cache. It is built first, so that the downloads go on while the rest of patlab compiles.
#include <future>

#include "base/error.h"
#include "guest/qemu.h"

int main() try {
  using namespace patlab::guest;
  Cache cache(default_cache_dir(),
              [](std::string_view step) { fmt::print(stderr, "Setting up: {}\n", step); });
  auto qemu = std::async(std::launch::async, [&] { return find_qemu(cache); });
  assemble_image(cache);
  qemu.get();
} catch (const std::exception& error) {
  fmt::print(stderr, "The guest could not be made: {}\n", error.what());
  return 2;
}
