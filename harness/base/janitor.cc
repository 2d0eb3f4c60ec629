#include "base/janitor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "base/process.h"

namespace patlab {
namespace {

std::atomic<int> orders_fd = -1;

// `sort` holds the names back until the pipe closes, which only our death does. Names that are gone do no
// harm. If `sort` is killed in mid-name, what is left of that name is no scratch folder's.
constexpr const char* kScript = R"(sort -z | xargs -0 sh -c '
  for name; do case $name in */.patlab-??????) [ ! -e "$name" ] || rm -rf -- "$name" ;; esac; done' sh)";

class Janitor {
 public:
  Janitor()
      : pipe_(make_pipe()),
        process_({.argv = {"/bin/sh", "-c", kScript},
                  .environment = {{"PATH", "/usr/bin:/bin"}},
                  .directory = "/",
                  .fds = {{0, pipe_.first.get()}},
                  .prepare = [] { return prctl(PR_SET_PDEATHSIG, 0) == 0; }}) {
    // If it has been killed, writing neither blocks nor, since we keep the other end, raises SIGPIPE.
    checked(fcntl(pipe_.second.get(), F_SETFL, O_NONBLOCK), "fcntl");
    orders_fd = pipe_.second.get();
  }
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor() { orders_fd = -1; }

 private:
  std::pair<Fd, Fd> pipe_;
  Process process_;
};

}  // namespace

void start_janitor() { static const Janitor janitor; }

void tell_janitor(const std::filesystem::path& scratch) {
  if (orders_fd < 0) return;
  const std::string name = std::filesystem::absolute(scratch);
  // Up to that size a write is whole or nothing. Half a name could be that of a folder above.
  if (name.size() < PIPE_BUF) std::ignore = ::write(orders_fd, name.c_str(), name.size() + 1);
}

}  // namespace patlab
