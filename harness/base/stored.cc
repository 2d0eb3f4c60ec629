#include "base/stored.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace patlab {

void interpret_json(std::string_view origin, const std::function<void()>& interpret) {
  try {
    interpret();
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    fail("{}:{}", origin, what.substr(what.find(']') + 1));
  } catch (const Error& error) {
    fail("{}: {}", origin, error.what());
  }
}

void require_format(double format, int newest) {
  if (format > newest) fail("format {} is newer than this patlab reads ({}); upgrade patlab", format, newest);
}

void read_stored(const std::filesystem::path& file, int newest,
                 const std::function<void(const Json&)>& interpret) {
  const Json json = read_json(file);
  interpret_json(file.native(), [&] {
    require_format(json.at("format"), newest);
    interpret(json);
  });
}

void allow_keys(const Json& object, const std::vector<std::string>& keys) {
  if (!object.is_object()) fail("expected an object, not {}", object.type_name());
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(keys, key) == 0) fail("{}", unknown_name("key", key, keys));
  }
}

}  // namespace patlab
