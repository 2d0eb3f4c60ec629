#include "record/channel.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/json.h"
#include "base/mapped_file.h"

namespace patlab::record {
namespace fs = std::filesystem;

void Channel::closed() const { throw Closed(stream_.peer() + " has gone"); }

void Channel::write(std::string_view line, std::string_view payload) const {
  const std::scoped_lock whole_message(sending_);
  try {
    stream_.write(line);
    stream_.write(payload);
  } catch (const Error&) {
    closed();
  }
}

void Channel::send(const Json& message) const { write(json_line(message), {}); }

void Channel::send(Json message, std::string_view payload) const {
  message["size"] = payload.size();
  write(json_line(message), payload);
}

void Channel::send_files(const fs::path& folder) const {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    send({{"file", entry.path().lexically_relative(folder).string()}}, MappedFile(entry.path()).bytes());
  }
}

Json Channel::receive(const Deadline& deadline) {
  const auto line = stream_.read_line(deadline);
  if (!line) closed();
  return parse_json(*line, stream_.peer());
}

void Channel::receive_payload(const Json& message, int to_fd, std::string_view to_name,
                              const Deadline& deadline) {
  for (std::size_t left = message.at("size"); left > 0;) {
    const std::string_view bytes = stream_.read_some(left, deadline);
    if (bytes.empty()) closed();
    write_all(to_fd, bytes, to_name);
    left -= bytes.size();
  }
}

void Channel::receive_file(const Json& message, const fs::path& folder, const Deadline& deadline) {
  const fs::path name = message.at("file").get<std::string>();
  if (name.is_absolute() || std::ranges::count(name, fs::path("..")) > 0) {
    fail("{} sent a file outside the recording: {}", stream_.peer(), name.string());
  }
  const fs::path file = folder / name;
  fs::create_directories(file.parent_path());
  const Fd fd = Fd::open(file, O_WRONLY | O_CREAT | O_EXCL);
  try {
    receive_payload(message, fd.get(), file.native(), deadline);
  } catch (...) {
    ::unlink(file.c_str());
    throw;
  }
}

}  // namespace patlab::record
