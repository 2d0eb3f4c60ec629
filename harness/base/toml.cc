#include "base/toml.h"

#include <toml++/toml.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace patlab {
namespace {
constexpr std::size_t kLargestFile = 1 << 20;
}

struct TomlValue::Place {
  std::shared_ptr<const toml::table> root;
  const toml::node* node;
  std::string key;
};

TomlValue::TomlValue(Place place) : place_(std::make_shared<const Place>(std::move(place))) {}

TomlValue TomlValue::read(const std::filesystem::path& file) {
  try {
    const auto root =
        std::make_shared<const toml::table>(toml::parse(read_file(file, kLargestFile), file.string()));
    return TomlValue({root, root.get(), "the file"});
  } catch (const toml::parse_error& error) {
    fail("{}:{}: not valid TOML: {}", file.string(), error.source().begin.line, error.description());
  }
}

void TomlValue::reject(std::string_view cause) const {
  fail("{}:{}: {}", *place_->root->source().path, std::max(place_->node->source().begin.line, 1U), cause);
}

std::string TomlValue::text() const {
  if (!place_->node->is_string()) reject(place_->key + " must be text in quotes");
  return place_->node->as_string()->get();
}

double TomlValue::number() const {
  const auto value = place_->node->value<double>();
  if (!value) reject(place_->key + " must be a number, without quotes");
  return *value;
}

std::vector<TomlValue> TomlValue::items() const {
  if (!place_->node->is_array()) reject(place_->key + " must be a list");
  std::vector<TomlValue> all;
  for (const toml::node& item : *place_->node->as_array()) {
    all.push_back(TomlValue({place_->root, &item, "each item of " + place_->key}));
  }
  return all;
}

std::vector<std::pair<std::string, TomlValue>> TomlValue::entries() const {
  if (!place_->node->is_table()) reject(place_->key + " must be a table");
  std::vector<std::pair<std::string, TomlValue>> all;
  for (const auto& [key, node] : *place_->node->as_table()) {
    all.emplace_back(key.str(), TomlValue({place_->root, &node, fmt::format("'{}'", key.str())}));
  }
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return a.second.place_->node->source().begin < b.second.place_->node->source().begin;
  });
  return all;
}

std::optional<TomlValue> TomlValue::find(std::string_view key) const {
  if (!place_->node->is_table()) reject(place_->key + " must be a table");
  const toml::node* node = place_->node->as_table()->get(key);
  if (node == nullptr) return std::nullopt;
  return TomlValue({place_->root, node, fmt::format("'{}'", key)});
}

TomlValue TomlValue::at(std::string_view key) const {
  const auto value = find(key);
  if (!value) reject(fmt::format("{} needs the key '{}'", place_->key, key));
  return *value;
}

std::vector<TomlValue> TomlValue::items(std::string_view key) const {
  const auto value = find(key);
  return value ? value->items() : std::vector<TomlValue>();
}

std::vector<std::string> TomlValue::texts(std::string_view key) const {
  std::vector<std::string> all;
  for (const TomlValue& item : items(key)) all.push_back(item.text());
  return all;
}

std::vector<std::pair<std::string, TomlValue>> TomlValue::entries(std::string_view key) const {
  const auto value = find(key);
  return value ? value->entries() : decltype(entries())();
}

void TomlValue::allow_keys(const std::vector<std::string>& keys, std::string_view kind) const {
  for (const auto& [key, value] : entries()) {
    if (std::ranges::count(keys, key) == 0) value.reject(unknown_name(kind, key, keys));
  }
}

std::string TomlValue::one_of(const std::vector<std::string>& choices, std::string_view kind) const {
  std::string word = text();
  if (std::ranges::count(choices, word) == 0) reject(unknown_name(kind, word, choices));
  return word;
}

}  // namespace patlab
