#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "loop/lab/clues.h"
#include "loop/lab/survey.h"

namespace patlab::loop::lab {

// New ids, names, addresses and times for one copy of one run. Each is drawn when it is first asked for, so
// the same seed and the same questions give the same answers.
class Disguise {
 public:
  // Symbol i lies at address(i). Code without a name lies before the first.
  struct Image {
    struct Symbol {
      std::string name;
      bool is_code = false;
    };
    std::string_view path;
    std::uint64_t base = 0;
    std::vector<Symbol> symbols;

    std::uint64_t address(std::size_t index) const { return base + (index + 2) * kSymbolSize; }
  };

  Disguise(const Atlas& atlas, const Survey& survey, std::uint64_t seed);

  const Survey& survey() const { return survey_; }
  const std::vector<Image>& images() const { return images_; }
  std::mt19937_64& random() { return random_; }

  Nanos time(Nanos time) const { return static_cast<Nanos>(static_cast<std::uint64_t>(time) + delay_); }
  std::int64_t id(std::int64_t id);
  std::int64_t port(std::int64_t port) { return port == 0 ? 0 : number_for(Sort::kPort, port); }
  std::int64_t device(std::int64_t device);
  std::string device(std::string_view major_and_minor);
  std::string disk_name(std::string_view name);
  std::string thread_name(std::string_view name);
  std::string path(std::string_view path);
  std::uint64_t address(std::int64_t pid, std::uint64_t address) const;
  const std::string& symbol(std::string_view image, std::string_view name) const;

  // What a finding would call this party of the truth, as far as the trace shows it.
  Party party(const Party& actual);

 private:
  std::int64_t draw(Sort sort);
  std::int64_t number_for(Sort sort, std::int64_t old);
  std::int64_t number_for(Sort sort, std::string_view old);
  std::string function(const std::string& name) const;
  std::string endpoint(const std::string& address_and_port);

  const Survey& survey_;
  std::mt19937_64 random_;
  std::uint64_t delay_;
  std::uint64_t slide_;
  std::vector<Image> images_;
  // The image and the place in it, by image and old name. An empty name gives the image alone.
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, std::pair<std::size_t, std::size_t>>
      places_;
  absl::flat_hash_map<std::pair<Sort, std::int64_t>, std::int64_t> numbers_;
  absl::flat_hash_map<std::pair<Sort, std::string>, std::int64_t> names_;
  std::array<absl::flat_hash_set<std::int64_t>, kFirstNumbers.size() - 1> drawn_;
};

}  // namespace patlab::loop::lab
