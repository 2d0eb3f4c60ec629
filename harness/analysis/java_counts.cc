#include "analysis/java_counts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/mapped_file.h"

namespace patlab::analysis {
namespace {

namespace fs = std::filesystem;

// In the order of JavaCounts::Metric. Of two columns that say the same, the fit and the tree take the
// earlier. R writes "%UTIL" as "X.UTIL".
NumberTable empty_table() {
  return NumberTable({{"AVER_HTM", true, {"AVER_HT", "AVG_HTM"}},
                      {"TIER2"},
                      {"TIER3"},
                      {"GETS"},
                      {"SLOW"},
                      {"NONREC", false},
                      {"REC", false},
                      {"%MISS", false, {"X.MISS"}},
                      {"%UTIL", false, {"X.UTIL"}},
                      {"_raw_spin_lock", false},
                      {"ctx_sched_in", false, {"CTX_SWITCH"}},
                      {"delay_mwaitx", false}},
                     "MON-NAME");
}

bool has_java_section(const std::string& lower_case) {
  return absl::StrContains(lower_case, "(inflated) monitors") ||
         absl::StrContains(lower_case, "inflated monitors");
}

// The first line that names two of JLM's columns, or empty. One alone may be a thread's name in a trace.
std::string heading_in(const std::string& lower_case) {
  for (const auto line : absl::StrSplit(lower_case, absl::ByAnyChar("\r\n"))) {
    if (absl::StrContains(line, "tier2") && absl::StrContains(line, "gets")) return std::string(line);
  }
  return {};
}

// A CSV file may have a section's name as its title.
bool is_report(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  return (has_java_section(lower) || absl::StrContains(lower, "(registered) monitors")) &&
         heading_in(lower).find_first_of(",;") == std::string::npos;
}

// JLM prints its counters of 32 bits with a sign, and a busy lock's spins pass 2^31 within seconds.
std::vector<std::string> with_unsigned_counts(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (std::int32_t count = 0; absl::SimpleAtoi(word, &count) && count < 0)
      word = std::to_string(static_cast<std::uint32_t>(count));
  }
  return words;
}

// The JVM's own monitors come in another section, and are left out.
void add_report(NumberTable& table, const fs::path& file, const std::string& text) {
  enum { kOutside, kBeforeHeading, kInRows } state = kOutside;
  int number = 0;
  for (const auto line : absl::StrSplit(text, absl::StrContains(text, "\n") ? '\n' : '\r')) {
    ++number;
    const std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    const std::string lower = absl::AsciiStrToLower(absl::StrJoin(words, " "));
    if (words.empty()) continue;
    try {
      if (state == kInRows && absl::ascii_isdigit(lower[0])) {
        table.add_row(with_unsigned_counts(words));
      } else if (has_java_section(lower)) {
        state = kBeforeHeading;
      } else if (state == kBeforeHeading) {
        table.set_heading(words);
        state = kInRows;
      } else if (state == kInRows && !absl::StartsWith(lower, "legend") &&
                 !absl::EndsWith(lower, "monitors")) {
        fail("expected a monitor's counts or LEGEND, not '{}'", words[0].substr(0, 40));
      } else {
        state = kOutside;
      }
    } catch (const Error& error) {
      fail("{}:{}: {}", file.string(), number, error.what());
    }
  }
}

bool is_fraction(double value) { return value != std::floor(value); }

// The columns that every table has.
stats::Row required(stats::Row row) { return row.first(JavaCounts::kSlow + 1); }

// Standard scaling leaves a mean size of at most 1, and so does scaling to a range.
bool is_scaled(const stats::Matrix& rows) {
  double size = 0;
  bool fractions = false;
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (const double value : required(rows[i])) size += std::abs(value), fractions |= is_fraction(value);
  }
  return fractions && size <= 2 * static_cast<double>(rows.rows() * required(rows[0]).size());
}

void check_counts(const JavaCounts& counts) {
  const stats::Matrix& rows = counts.table.values();
  double largest = 0;
  for (std::size_t i = 0; i < rows.rows(); ++i)
    largest = std::max(largest, std::ranges::max(required(rows[i])));
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t column = 0; column < required(rows[i]).size(); ++column) {
      const double value = rows[i][column];
      const std::string& name = counts.table.columns()[column].name;
      if (value < 0) {
        fail("{}: {} is {}; if JLM printed that, its counter overflowed, so add 4294967296",
             counts.origins[i], name, value);
      }
      // Means of several runs have fractions too, but some of them reach a thousand.
      if (largest < 1000 && is_fraction(value))
        fail("{}: {} is {}; write JLM's counts without points between the thousands", counts.origins[i], name,
             value);
    }
  }
}

}  // namespace

bool holds_java_monitors(const fs::path& file) {
  constexpr std::size_t kHead = std::size_t{256} << 10;
  if (!fs::is_regular_file(file)) return false;
  const std::string extension = absl::AsciiStrToLower(file.extension().native());
  if (extension == ".csv" || extension == ".tsv") return true;
  const MappedFile mapped(file);
  std::string head(mapped.bytes().substr(0, kHead));
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return true;  // To be told about UTF-16.
  absl::AsciiStrToLower(&head);
  return head.find('\0') == std::string::npos && (has_java_section(head) || !heading_in(head).empty());
}

JavaCounts read_java_counts(const std::vector<std::string>& files) {
  JavaCounts counts{empty_table(),
                    files.size() == 1 ? files[0] : fmt::format("{} and {} more", files[0], files.size() - 1)};
  const stats::Matrix& rows = counts.table.values();
  for (const std::string& file : files) {
    const std::string text = read_table_text(file);
    const bool report = is_report(text);
    report ? add_report(counts.table, file, text) : counts.table.add_csv(file);
    counts.has_csv |= !report;
    for (int row = 1; counts.origins.size() < rows.rows(); ++row)
      counts.origins.push_back(report ? file : fmt::format("{} row {}", file, row));
  }
  if (rows.rows() == 0) fail("{}: no Java monitor is listed", counts.source);
  counts.scaled = is_scaled(rows);
  if (!counts.scaled) check_counts(counts);
  return counts;
}

}  // namespace patlab::analysis
