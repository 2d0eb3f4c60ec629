#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "base/time.h"

namespace patlab::workloads {

// Half of what it takes to lock and unlock a free mutex, at best. Under the preload library, that is mostly
// one event.
double measure_tick();

// Threads that ask for one lock at random moments, and note by their own clock what happens.
class Contest {
 public:
  struct Rules {
    Nanos hold = 0;         // The mean. Each is from half to one and a half times that.
    Nanos pause = 0;        // The mean between a thread's release and its next request.
    Nanos first_pause = 0;  // The same for the first thread, which may be a hog.
    bool holds_asleep = false;
    bool pauses_asleep = true;
    int most_requests = 0;
    std::uint64_t seed = 0;
  };

  Contest(std::mutex& lock, const Rules& rules);

  // Whether the thread makes a request within that time.
  bool takes_part(int member, Nanos length) const;
  // One thread's part. It makes no request outside the window.
  void serve(int member, Span window);

  // `contended_share` and `hold_ticks`, as docs/locks.md defines them, and `requests`.
  std::map<std::string, double> witness(double tick) const;

 private:
  struct Turn {
    Nanos asked, got, released;
  };

  std::minstd_rand dice_of(int member) const;
  Nanos draw_pause(int member, std::minstd_rand& dice) const;

  std::mutex& lock_;
  Rules rules_;
  std::atomic<int> requests_ = 0;
  std::vector<Turn> turns_;  // In the order of the holds. The lock guards `served_`.
  std::size_t served_ = 0;
};

}  // namespace patlab::workloads
