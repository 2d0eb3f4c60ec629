// Serves patlab's requests on descriptor 3 until it closes.
#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdio>

#include "agent/case.h"
#include "agent/errand.h"
#include "agent/heartbeat.h"
#include "agent/prompt.h"
#include "base/json.h"

namespace patlab::agent {
namespace {

constexpr int kChannelFd = 3;

Json answer(Post& post, const Json& request) {
  try {
    if (request.contains("job")) return run_case(post, request["job"].get<record::Job>());
    if (request.contains("prompt")) return run_prompt(post, request["prompt"].get<record::Errand>());
    if (request.contains("count_files")) return count_files(request["count_files"].get<std::string>());
    if (request.contains("fetch")) return send_folder(post, request["fetch"].get<std::string>());
    return run_errand(post, request.at("errand").get<record::Errand>(), request.value("folder", ""));
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

void serve(Post::Place place, const char* module_dir) {
  // The closing of the channel ends the agent, not a signal, so that it always cleans up first.
  prctl(PR_SET_PDEATHSIG, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, [](int) {});
  checked(fcntl(kChannelFd, F_SETFD, FD_CLOEXEC), "the channel");

  Post post(place, Stream(Fd(kChannelFd), "patlab"), module_dir);
  post.channel().send({{"hello", true}});
  std::optional<Heartbeat> heartbeat;
  if (place == Post::Place::kGuest) heartbeat.emplace(post.channel());
  while (true) {
    const Json request = post.channel().receive(Deadline::never());
    // These were meant for a request that has ended meanwhile.
    if (request.contains("stop") || request.contains("terminal")) continue;
    post.channel().send({{"result", answer(post, request)}});
  }
}

}  // namespace
}  // namespace patlab::agent

int main(int argc, char** argv) {
  using Place = patlab::agent::Post::Place;
  try {
    const std::map<std::string, Place> places = {
        {"guest", Place::kGuest}, {"disposable", Place::kDisposable}, {"own", Place::kOwn}};
    if (argc != 3 || !places.contains(argv[1])) patlab::fail("this program is started by patlab");
    patlab::agent::serve(places.at(argv[1]), argv[2]);
  } catch (const patlab::record::Closed&) {
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "agent: %s\n", error.what());
  }
  return 2;
}
